#include "server/http/access.h"

#include <fmt/format.h>

#include "workloads/input/spelling.h"

namespace impel {
namespace {

// Takes the same time wherever the first difference is, so that timing does not reveal the secret.
bool same_secret(std::string_view given, std::string_view secret) {
  volatile std::size_t difference = given.size() ^ secret.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference = difference | (given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

// Used when the server has no token. It blocks DNS rebinding, where a site points its own name at this
// machine.
void require_local_host(const Request& request) {
  const std::string_view host = request.header("host").value_or("");
  const auto address = Address::parse(host, 0);
  if (!address || !address->is_loopback()) {
    throw Refusal(403, fmt::format("a server without a token answers only to localhost, not to Host {}",
                                   in_quotes(host)));
  }
}

void require_token(const Request& request, const std::string& token) {
  const std::string_view header = request.header("authorization").value_or("");
  const std::size_t space = header.rfind(' ');
  const bool bearer = space != header.npos && folded(header.substr(0, space)) == "bearer";
  if (!bearer || !same_secret(header.substr(space + 1), token)) {
    throw Refusal(
        401,
        bearer
            ? "the token is wrong"
            : "this server needs a token: Authorization: Bearer TOKEN, or IMPEL_TOKEN for the impel program",
        {{"www-authenticate", "Bearer"}});
  }
}

}  // namespace

void require_same_origin(const Request& request) {
  const auto origin = request.header("origin");
  if (!origin) return;
  const std::string host = folded(request.header("host").value_or(""));
  if (folded(*origin) != "http://" + host && folded(*origin) != "https://" + host) {
    throw Refusal(403, fmt::format("requests from pages at {} are not allowed", in_quotes(*origin)));
  }
}

void require_access(const Request& request, Access access, const std::optional<std::string>& token) {
  if (!token && access != Access::anyone) require_local_host(request);
  if (token && access == Access::client) require_token(request, *token);
}

}  // namespace impel

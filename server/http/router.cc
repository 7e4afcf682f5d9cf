#include "server/http/router.h"

#include <fmt/format.h>

#include "server/base/log.h"
#include "workloads/input/input_error.h"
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

// Keeps out other sites' pages, which a browser on this machine would otherwise let send requests here.
void require_same_origin(const Request& request) {
  const auto origin = request.header("origin");
  if (!origin) return;
  const std::string host = folded(request.header("host").value_or(""));
  if (folded(*origin) != "http://" + host && folded(*origin) != "https://" + host) {
    throw Refusal(403, fmt::format("requests from pages at {} are not allowed", in_quotes(*origin)));
  }
}

// For a server without a token. Keeps out a site that has pointed its own name at this machine.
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

// If `path` fits `pattern`, what stood for the *.
std::optional<std::string_view> match(std::string_view pattern, std::string_view path) {
  const std::size_t star = pattern.find('*');
  if (star == pattern.npos) return pattern == path ? std::optional{std::string_view{}} : std::nullopt;
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(pattern.substr(star + 1))) {
    return std::nullopt;
  }
  const std::string_view segment = path.substr(star, path.size() - pattern.size() + 1);
  return segment.find('/') == segment.npos ? std::optional{segment} : std::nullopt;
}

const Route& route_for(const Request& request) {
  std::vector<std::string> patterns, methods;
  for (const Route& route : routes()) {
    patterns.emplace_back(route.pattern);
    if (!match(route.pattern, request.path())) continue;
    if (route.method == request.method) return route;
    methods.emplace_back(route.method);
  }
  if (methods.empty()) {
    throw Refusal(404, fmt::format("there is no route {}; the nearest is {}", in_quotes(request.path()),
                                   nearest_spelling(request.path(), patterns)));
  }
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  throw Refusal(405, "this route takes " + allowed, {{"allow", allowed}});
}

void reject_unknown_parameters(const Route& route, const Request& request) {
  std::vector<std::string> known;
  if (route.parameter) known.emplace_back(route.parameter);
  for (const auto& [name, value] : request.parameters()) {
    if (known.empty() || name != known.front())
      throw Refusal(400, unknown_name("query parameter", name, known));
  }
}

}  // namespace

Admission Router::admit(const Request& head) {
  require_same_origin(head);
  const Route& route = route_for(head);
  if (!token_ && route.access != Route::Access::anyone) require_local_host(head);
  if (route.access == Route::Access::client) {
    if (token_) require_token(head, *token_);
    reject_unknown_parameters(route, head);
  }
  if (route.upload) return {limits_.upload_bytes, "--max-upload"};
  return {route.access == Route::Access::client ? limits_.body_bytes : 0, "--max-body",
          route.access == Route::Access::anyone || route.method == "DELETE"};
}

Response Router::respond(Request request) {
  const Route& route = route_for(request);
  std::string argument{*match(route.pattern, request.path())};
  Call call{service_, limits_, load_, catalog_, std::move(request), std::move(argument)};
  try {
    return route.respond(call);
  } catch (const Refusal&) {
    throw;
  } catch (const QueueFull& error) {
    throw Refusal(429, error.what(), {{"retry-after", "1"}});
  } catch (const QueueClosed& error) {
    throw Refusal(503, error.what());
  } catch (const InputError& error) {
    throw Refusal(400, error.what());
  } catch (const std::exception& error) {
    log_line(fmt::format("{} {}: {}", route.method, route.pattern, error.what()));
    throw Refusal(500, error.what());
  }
}

}  // namespace impel

#include "server/http/router.h"

#include <fmt/format.h>

#include "server/base/log.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

// If `path` matches `pattern`, returns the part that matched the *.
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
    const std::string nearest = nearest_spelling(request.path(), patterns);
    throw Refusal(404,
                  fmt::format("there is no route {}; {}", in_quotes(request.path()),
                              nearest.empty() ? "/openapi.yaml lists them" : "the nearest is " + nearest));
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
  require_access(head, route.access, token_);
  if (route.access == Access::client) reject_unknown_parameters(route, head);
  if (route.upload) return {limits_.upload_bytes, "--max-upload"};
  return {route.access == Access::client ? limits_.body_bytes : 0, "--max-body",
          route.access == Access::anyone || route.method == "DELETE"};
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

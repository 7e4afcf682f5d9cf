#include "server/http/program_router.h"

#include <fmt/format.h>

#include "server/http/access.h"
#include "server/http/common_responses.h"
#include "server/service/program_metrics.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"

namespace impel {

Admission ProgramRouter::admit(const Request& head) {
  const std::string_view path = head.path();
  const bool is_monitor = path == "/metrics" || path == "/healthz";
  require_same_origin(head);
  require_access(head,
                 is_monitor                 ? Access::anyone
                 : path.starts_with("/v1/") ? Access::client
                                            : Access::page,
                 token_);
  if (head.method != "GET") throw Refusal(405, "a watched program's routes take GET", {{"allow", "GET"}});
  return {0, "a watched program's routes take none", is_monitor};
}

Response ProgramRouter::respond(Request request) {
  constexpr std::string_view kAssets = "/assets/";
  const std::string_view path = request.path();
  if (path == "/metrics") return metrics_response(program_metrics(watch_.report()));
  if (path == "/healthz") return health_response();
  if (path == "/") return file_named("program.html");
  if (path.starts_with(kAssets)) return file_named(path.substr(kAssets.size()));
  if (path != "/v1/program") {
    throw Refusal(
        404, fmt::format("there is no route {}; a watched program has /, /metrics, /healthz and /v1/program",
                         in_quotes(path)));
  }
  Json answer = watch_.report();
  answer["timeline"] = watch_.timeline();
  answer["recent"] = watch_.recent_sends();
  return json_response(answer);
}

}  // namespace impel

#include "server/http/router.h"

#include <fmt/format.h>

#include "server/base/text.h"
#include "server/http/common_responses.h"
#include "server/http/orders.h"
#include "server/report/ramp_report.h"
#include "server/report/report.h"
#include "server/service/timeline.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/trace/trace.h"

namespace impel {

namespace {

using nlohmann::json;

constexpr std::size_t kLongestTraceName = 200;

// A report is one file with its style and scripts inside. The sandbox keeps it from the token that the page
// stores.
constexpr char kReportPolicy[] =
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "base-uri 'none'; frame-ancestors 'none'";
// The viewer puts a report in a sandboxed frame, which inherits this policy.
constexpr char kViewerPolicy[] =
    "default-src 'self' 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'";

Refusal no_such_run(const Call& call) {
  return {404, fmt::format("there is no run {}", in_quotes(call.argument))};
}

template <auto read_order>
Response submit(Call& call) {
  const Document body = parse_json(call.request.body, "", call.limits.nesting);
  call.service.queue.check_room();  // before checking the order, which starts a worker
  const RunQueue::Ticket ticket = call.service.queue.submit(read_order(body, call.service));
  json answer = ticket.record;
  answer["ahead"] = ticket.ahead;
  Response response = json_response(answer, 202);
  response.headers["location"] = "/v1/runs/" + ticket.record.id;
  return response;
}

Response list_runs(Call& call) {
  const auto query = call.request.parameters();
  const std::size_t limit =
      query.contains("limit") ? parse_named("limit", query.at("limit"), parse_whole) : SIZE_MAX;
  return json_response({{"runs", call.service.runs.list(limit)}});
}

Response read_run(Call& call) {
  const std::optional<RunRecord> record = call.service.runs.find(call.argument);
  if (!record) throw no_such_run(call);
  return json_response(*record);
}

Response cancel_run(Call& call) {
  call.service.queue.cancel(call.argument);
  return read_run(call);
}

Response stream_events(Call& call) {
  std::shared_ptr<EventFeed> feed = call.service.queue.events(call.argument);
  if (!feed) throw no_such_run(call);
  // The second header keeps nginx from holding events back.
  return {.headers = {{"content-type", "text/event-stream"}, {"x-accel-buffering", "no"}},
          .feed = std::move(feed)};
}

Response read_timeline(Call& call) {
  if (!call.service.runs.find(call.argument)) throw no_such_run(call);
  Response response = json_response(Timeline{});
  if (std::string text = call.service.queue.timeline(call.argument); !text.empty())
    response.body = std::move(text);
  return response;
}

Response read_report(Call& call) {
  const std::optional<RunRecord> record = call.service.runs.find(call.argument);
  if (!record) throw no_such_run(call);
  if (record->kind == "run")
    throw Refusal(404, "this is a single run, and only a comparison or a ramp has a report");
  if (record->result.is_null()) {
    throw Refusal(404, fmt::format("this {} has no report, because its state is {}", record->kind,
                                   name_of(record->state)));
  }
  return {
      .headers = {{"content-type", "text/html; charset=utf-8"}, {"content-security-policy", kReportPolicy}},
      .body = record->kind == "ramp" ? views_of(record->result.get<Ramp>()).html()
                                     : as_html(report_on(record->result.get<Comparison>()))};
}

Response upload_trace(Call& call) {
  const std::string name = call.request.parameters().try_emplace("name", "upload").first->second;
  if (name.empty() || name.size() > kLongestTraceName || json::parse(json_text(name)) != printable(name)) {
    throw InputError(fmt::format("a trace's name is 1 to {} bytes of UTF-8, on one line", kLongestTraceName));
  }
  if (!looks_like_trace(call.request.body)) {
    throw InputError("the body is neither a recording from `impel record` nor a message log");
  }
  Workload trace = workload_from_bytes(std::move(call.request.body), name);
  trace.name = name;
  if (trace.classes > call.service.limits.run.classes) {
    throw InputError(fmt::format("the trace has {} classes, and the limit is {} (--max-classes)",
                                 trace.classes, call.service.limits.run.classes));
  }
  try {
    return json_response(call.service.traces.add(trace), 201);
  } catch (const std::system_error& error) {
    throw Refusal(507, "the server cannot store the trace: " + error.code().message());
  }
}

Response list_traces(Call& call) { return json_response({{"traces", call.service.traces.list()}}); }

Response read_catalog(Call& call) { return json_response(call.catalog); }

Response scrape(Call& call) {
  using enum prometheus::MetricType;
  return metrics_response(call.service.scrape(
      {{"impel_http_connections", "Open connections.", Gauge, {plain_metric(call.load.connections)}},
       {"impel_event_streams", "Open event streams.", Gauge, {plain_metric(call.load.streams)}}}));
}

using enum Access;

constexpr Route kRoutes[] = {
    {"POST", "/v1/runs", submit<read_run_order>},
    {"POST", "/v1/comparisons", submit<read_comparison_order>},
    {"POST", "/v1/ramps", submit<read_ramp_order>},
    {"GET", "/v1/runs", list_runs, client, "limit"},
    {"GET", "/v1/runs/*", read_run},
    {"DELETE", "/v1/runs/*", cancel_run},
    {"GET", "/v1/runs/*/events", stream_events},
    {"GET", "/v1/runs/*/timeline", read_timeline},
    {"GET", "/v1/runs/*/report", read_report},
    {"POST", "/v1/traces", upload_trace, client, "name", true},
    {"GET", "/v1/traces", list_traces},
    {"GET", "/v1/catalog", read_catalog},
    {"GET", "/metrics", scrape, anyone},
    {"GET", "/healthz", [](Call&) { return health_response(); }, anyone},
    {"GET", "/", [](Call&) { return file_named("index.html"); }, page},
    {"GET", "/report", [](Call&) { return file_named("report.html", kViewerPolicy); }, page},
    {"GET", "/assets/*", [](Call& call) { return file_named(call.argument); }, page},
    {"GET", "/openapi.yaml", [](Call&) { return file_named("openapi.yaml"); }, page},
};

}  // namespace

std::span<const Route> routes() { return kRoutes; }

}  // namespace impel

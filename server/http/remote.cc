#include "server/http/remote.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "server/base/log.h"
#include "server/base/text.h"
#include "server/http/http_client.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/workload.h"

namespace impel {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

constexpr int kMostReconnections = 5;

}  // namespace

bool names_a_file(const std::string& argument) {
  std::error_code ignored;
  if (!std::filesystem::exists(argument, ignored)) return argument.find_first_of("/.") != argument.npos;
  return std::ranges::count(builtin_workloads(), argument, &Workload::name) == 0;
}

json Remote::get(const std::string& path) const { return document(send({"GET", path})); }

json Remote::refer_to(const std::string& name_or_path, const std::vector<std::string>& settings) const {
  if (!names_a_file(name_or_path)) {
    json reference{{"scenario", name_or_path}};
    if (!settings.empty()) reference["set"] = settings;
    return reference;
  }
  const Workload workload = with_settings(load_workload(name_or_path), settings);
  if (workload.kind == Workload::Kind::scenario) {
    json scenario = json::parse(*workload.content);
    scenario["name"] = workload.name;  // which may have come from the file's own name
    return {{"scenario", scenario}};
  }
  const Request upload{"POST",
                       "/v1/traces?name=" + percent_encoded(workload.name),
                       {{"content-type", "application/octet-stream"}},
                       *workload.content};
  return {{"trace", document(send(upload)).at("id")}};
}

json Remote::execute(const std::string& path, const json& order, const EventHandler& on_event,
                     std::stop_token stop) const {
  const json ticket =
      document(send({"POST", path, {{"content-type", "application/json"}}, json_text(order)}, {}, stop));
  const std::string run = "/v1/runs/" + percent_encoded(ticket.at("id").get<std::string>());
  if (const int ahead = ticket.value("ahead", 0)) say(fmt::format("queued, with {} ahead\n", ahead));
  const std::stop_callback cancel{stop, [&] {
                                    try {
                                      (void)send({"DELETE", run});
                                    } catch (const std::exception& error) {
                                      say(fmt::format("impel: cannot cancel the run: {}\n", error.what()));
                                    }
                                  }};
  return follow(run, on_event);
}

// Reconnects if the stream breaks, since the run continues on the server. Even a restarted server can report
// how the run ended.
json Remote::follow(const std::string& run, const EventHandler& on_event) const {
  json result;
  for (int failures = 0; result.is_null(); ++failures) {
    EventParser parser{[&](const std::string& name, const std::string& data) {
      failures = 0;
      if (name == "result") {
        result = json::parse(data);
      } else {
        on_event(name, json::parse(data));
      }
    }};
    try {
      const Reply reply = send({"GET", run + "/events"}, [&](std::string_view bytes) { parser.feed(bytes); });
      if (reply.status != 200) throw ConnectionError("the server no longer has the run");
      if (result.is_null()) throw ConnectionError("the server closed the stream before the result");
    } catch (const ConnectionError&) {
      if (failures == kMostReconnections) throw;
      std::this_thread::sleep_for(500ms);
    }
  }
  return result;
}

Reply Remote::send(Request request, const HttpClient::BodyHandler& on_body, std::stop_token stop) const {
  if (token_) request.headers["authorization"] = "Bearer " + *token_;
  for (bool announced = false;; announced = true) {
    Reply reply = client_.fetch(request, on_body);
    if ((reply.status != 429 && reply.status != 503) || reply.retry_after <= 0s) return reply;
    if (!announced) say("the server is busy; waiting for room\n");
    std::this_thread::sleep_for(std::min(reply.retry_after, 60s));
    if (stop.stop_requested()) throw std::runtime_error("cancelled while waiting for room in the queue");
  }
}

json Remote::document(const Reply& reply) const {
  json body = json::parse(reply.body, nullptr, false);
  if (body.is_object() && reply.status < 300) return body;
  if (!body.is_object() || !body["error"].is_string()) {
    throw ConnectionError(
        fmt::format("{} answered {}, but not as an Impel server would", client_.origin, reply.status));
  }
  const std::string message = printable(body["error"].get<std::string>());
  if (reply.status < 500) throw InputError(message);
  throw std::runtime_error(message);
}

}  // namespace impel

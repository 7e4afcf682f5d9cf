#include "server/report/stress_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/text.h"
#include "workloads/input/json.h"
#include "workloads/input/units.h"
#include "workloads/measure/machine.h"
#include "workloads/model/run_request.h"
#include "workloads/stress/catalog.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using nlohmann::json;

constexpr int kFormat = 1;
// A seed repeats the random choices but not the scheduling, so a race may take longer to recur.
constexpr Duration kShortestRepeat = std::chrono::seconds{10};

std::string_view name_of(const Turn& turn) { return kStressScenarios[turn.scenario].name; }

const char* name_of(Turn::Verdict verdict) {
  constexpr const char* kNames[] = {"passed", "unsupported", "failed", "crashed", "hung"};
  return kNames[static_cast<int>(verdict)];
}

std::vector<json> turns_in(const json& document) {
  const auto turns = value_at<std::vector<json::object_t>>(document, "turns");
  return {turns.begin(), turns.end()};
}

// What a turn did, or why it did nothing.
std::string work_in(const json& entry) {
  if (entry.contains("reason")) return value_at<std::string>(entry, "reason");
  std::uint64_t others = 0;
  for (const auto& [role, steps] : value_at<std::map<std::string, std::uint64_t>>(entry, "steps"))
    others += role != "send" ? steps : 0;
  std::string text = fmt::format("{} sends, {} other steps", format_count(value_at<double>(entry, "sends")),
                                 format_count(others));
  const auto heap = value_at<std::optional<std::vector<double>>>(entry, "heap_bytes");
  if (heap && !heap->empty() && !entry.contains("finding"))
    text += fmt::format(", memory level at {}", format_bytes(heap->back()));
  return entry.contains("emulation")
             ? fmt::format("{} (emulated: {})", text, value_at<std::string>(entry, "emulation"))
             : text;
}

// Each as "expected: ...".
std::vector<std::string> parts_of_finding(const json& entry) {
  std::vector<std::string> parts;
  if (!entry.contains("finding")) return parts;
  const json finding = value_at<json::object_t>(entry, "finding");
  for (const std::string key : {"in", "expected", "seen", "options", "repeat"}) {
    const std::string value = finding.contains(key) ? value_at<std::string>(finding, key) : "";
    if (!value.empty()) parts.push_back(fmt::format("{:<10}{}", key + ':', printable(value)));
  }
  return parts;
}

bool ran_nothing(const json& document) {
  return std::ranges::all_of(turns_in(document),
                             [](const json& entry) { return entry.at("verdict") == "unsupported"; });
}

std::string stress_conclusion(const json& document) {
  std::vector<std::string> findings, emulated;
  std::size_t unsupported = 0;
  for (const json& entry : turns_in(document)) {
    const auto scenario = value_at<std::string>(entry, "scenario");
    if (entry.contains("finding")) findings.push_back(scenario);
    if (entry.contains("emulation") && std::ranges::count(emulated, scenario) == 0)
      emulated.push_back(scenario);
    unsupported += entry.at("verdict") == "unsupported";
  }
  return fmt::format("{}{} checked sends in {:.1f} s{}{}: {}",
                     value_at<bool>(document, "interrupted") ? "interrupted after " : "",
                     format_count(value_at<double>(document, "sends")), value_at<double>(document, "seconds"),
                     unsupported > 0 ? fmt::format(", {} unsupported", unsupported) : "",
                     emulated.empty() ? "" : fmt::format(", emulated in {}", fmt::join(emulated, ", ")),
                     !findings.empty()       ? fmt::format("FAILED {}", fmt::join(findings, ", "))
                     : ran_nothing(document) ? "FAILED, because no scenario could run"
                                             : "no violation");
}

template <typename Amount>
Amount total(std::span<const Turn> turns, Amount Turn::* field) {
  Amount sum{};
  for (const Turn& turn : turns) sum += turn.*field;
  return sum;
}

json untimed_machine() {
  json machine = describe_machine();
  for (const char* key : {"timer", "timer_floor_ns", "timer_step_ns", "threads_outnumber_cores"})
    machine.erase(key);
  return machine;
}

json floors_of(const MemoryTrend& trend) { return trend.is_known() ? json(trend.floors) : json(nullptr); }

}  // namespace

std::string StressReport::heading() const {
  return fmt::format("stress: runtime {}{}, {} senders, {}, seed {}\n", printable(runtime),
                     rcu == kNoChoice ? "" : ", rcu " + rcu, request.setting.senders,
                     format_duration(request.duration), request.seed);
}

Json StressReport::entry(const Turn& turn) const {
  json row{{"scenario", name_of(turn)},
           {"seed", turn.seed},
           {"verdict", name_of(turn.verdict)},
           {"seconds", to_seconds(turn.ran)},
           {"rounds", turn.rounds},
           {"sends", turn.sends},
           {"signals", turn.signals},
           {"steps", turn.steps},
           {"heap_bytes", floors_of(turn.heap)},
           {"resident_bytes", floors_of(turn.resident)}};
  if (!turn.emulation.empty()) row["emulation"] = turn.emulation;
  if (turn.verdict == Turn::Verdict::unsupported) row["reason"] = turn.subject;
  if (turn.is_finding()) {
    row["finding"] = {{"in", turn.subject},    {"expected", turn.expected}, {"seen", turn.seen},
                      {"signal", turn.signal}, {"options", turn.options},   {"repeat", repeat_command(turn)}};
  }
  return row;
}

Json StressReport::document(std::span<const Turn> turns, bool interrupted) const {
  json rows = json::array();
  for (const Turn& turn : turns) rows.push_back(entry(turn));
  json whole{{"kind", "stress"},
             {"format", kFormat},
             {"runtime", runtime},
             {"rcu", rcu},
             {"threads", request.setting.senders},
             {"seed", request.seed},
             {"interrupted", interrupted},
             {"seconds", to_seconds(total(turns, &Turn::ran))},
             {"sends", total(turns, &Turn::sends)},
             {"findings", std::ranges::count_if(turns, &Turn::is_finding)},
             {"turns", std::move(rows)},
             {"machine", untimed_machine()}};
  write_members(whole, origin);
  whole["passed"] = stress_outline(whole).outcome < Outcome::failed;
  return whole;
}

std::string StressReport::repeat_command(const Turn& turn) const {
  std::string command = fmt::format("impel stress --scenario {} --seed {} --duration {}", name_of(turn),
                                    turn.seed, format_duration(std::max(turn.allowed, kShortestRepeat)));
  for (const std::string& word : flags) command += " " + shell_word(word);
  return command;
}

std::string stress_line(const Json& entry) {
  std::string text = fmt::format("{:<20} {:<8}", value_at<std::string>(entry, "scenario"),
                                 value_at<std::string>(entry, "verdict"));
  text += entry.contains("reason") ? ": " : fmt::format("{:6.1f} s  ", value_at<double>(entry, "seconds"));
  text += printable(work_in(entry)) + '\n';
  for (const std::string& part : parts_of_finding(entry)) text += "    " + part + '\n';
  return text;
}

std::vector<Check> stress_checks(const Json& document) {
  const auto runtime = value_at<std::string>(document, "runtime");
  std::vector<Check> checks;
  for (const Json& entry : turns_in(document)) {
    Check& check = checks.emplace_back("stress", runtime, value_at<std::string>(entry, "scenario"),
                                       Outcome::passed, work_in(entry));
    if (entry.at("verdict") == "unsupported") check.outcome = Outcome::skipped;
    if (!entry.contains("finding")) continue;
    check.outcome = Outcome::failed;
    check.detail = fmt::format("{}", fmt::join(parts_of_finding(entry), "; "));
  }
  if (value_at<bool>(document, "interrupted")) {
    checks.push_back({"stress", runtime, "whole run", Outcome::failed, "it was interrupted"});
  } else if (ran_nothing(document)) {
    checks.push_back(
        {"stress", runtime, "whole run", Outcome::error, "the runtime supports none of these scenarios"});
  }
  return checks;
}

Outline stress_outline(const Json& document) {
  check_format(document, "stress report", kFormat);
  Outline::Table table{"Scenarios", {"scenario", "verdict", "seconds", "seed", "work"}};
  for (const Json& entry : turns_in(document)) {
    table.rows.push_back({name_cell(value_at<std::string>(entry, "scenario")),
                          {clean_text(value_at<std::string>(entry, "verdict")),
                           entry.contains("finding") ? CellStyle::bad : CellStyle::words},
                          {fmt::format("{:.1f}", value_at<double>(entry, "seconds")), CellStyle::number},
                          {entry.at("seed").dump(), CellStyle::number},
                          name_cell(work_in(entry))});
  }
  Outline outline{.title = "Impel stress",
                  .conclusion = clean_text(stress_conclusion(document)),
                  .sections = {{clean_text(value_at<std::string>(document, "runtime")), {}, {table}}}};
  outline.take_failures_from(stress_checks(document));
  return outline;
}

}  // namespace impel

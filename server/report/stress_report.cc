#include "server/report/stress_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/text.h"
#include "workloads/input/units.h"
#include "workloads/measure/machine.h"
#include "workloads/model/run_request.h"
#include "workloads/stress/catalog.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using nlohmann::json;

constexpr int kFormat = 1;
// A seed repeats the choices but not the scheduling, so a race may take longer to come round again.
constexpr Duration kShortestRepeat = std::chrono::seconds{10};

std::string_view name_of(const Turn& turn) { return kStressScenarios[turn.scenario].name; }

const char* name_of(Turn::Verdict verdict) {
  constexpr const char* kNames[] = {"passed", "unsupported", "failed", "crashed", "hung"};
  return kNames[static_cast<int>(verdict)];
}

// What a turn did, or why it did nothing.
std::string work_in(const json& entry) {
  if (entry.contains("reason")) return entry["reason"];
  std::uint64_t others = 0;
  for (const auto& [role, steps] : entry.at("steps").items())
    others += role != "send" ? steps.get<std::uint64_t>() : 0;
  std::string text =
      fmt::format("{} sends, {} other steps", format_count(entry.at("sends")), format_count(others));
  if (const json& heap = entry.at("heap_bytes"); !heap.empty() && !entry.contains("finding"))
    text += fmt::format(", memory level at {}", format_bytes(heap.back()));
  return entry.contains("emulation")
             ? fmt::format("{} (emulated: {})", text, entry["emulation"].get<std::string>())
             : text;
}

// Each as "expected: ...".
std::vector<std::string> parts_of_finding(const json& entry) {
  std::vector<std::string> parts;
  for (const std::string key : {"in", "expected", "seen", "options", "repeat"}) {
    const std::string value = entry.value("finding", json::object()).value(key, "");
    if (!value.empty()) parts.push_back(fmt::format("{:<10}{}", key + ':', printable(value)));
  }
  return parts;
}

bool ran_nothing(const json& document) {
  return std::ranges::all_of(document.at("turns"),
                             [](const json& entry) { return entry.at("verdict") == "unsupported"; });
}

std::string stress_conclusion(const json& document) {
  std::vector<std::string> findings, emulated;
  std::size_t unsupported = 0;
  for (const json& entry : document.at("turns")) {
    const std::string scenario = entry.at("scenario");
    if (entry.contains("finding")) findings.push_back(scenario);
    if (entry.contains("emulation") && std::ranges::count(emulated, scenario) == 0)
      emulated.push_back(scenario);
    unsupported += entry.at("verdict") == "unsupported";
  }
  return fmt::format("{}{} checked sends in {:.1f} s{}{}: {}",
                     document.at("interrupted") ? "interrupted after " : "",
                     format_count(document.at("sends")), document.at("seconds").get<double>(),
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
  std::string text = fmt::format("{:<20} {:<8}", entry.at("scenario").get<std::string>(),
                                 entry.at("verdict").get<std::string>());
  text += entry.contains("reason") ? ": " : fmt::format("{:6.1f} s  ", entry.at("seconds").get<double>());
  text += printable(work_in(entry)) + '\n';
  for (const std::string& part : parts_of_finding(entry)) text += "    " + part + '\n';
  return text;
}

std::vector<Check> stress_checks(const Json& document) {
  const std::string runtime = document.at("runtime");
  std::vector<Check> checks;
  for (const Json& entry : document.at("turns")) {
    Check& check = checks.emplace_back("stress", runtime, entry.at("scenario").get<std::string>(),
                                       Outcome::passed, work_in(entry));
    if (entry.at("verdict") == "unsupported") check.outcome = Outcome::skipped;
    if (!entry.contains("finding")) continue;
    check.outcome = Outcome::failed;
    check.detail = fmt::format("{}", fmt::join(parts_of_finding(entry), "; "));
  }
  if (document.at("interrupted")) {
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
  for (const Json& entry : document.at("turns")) {
    table.rows.push_back({name_cell(entry.at("scenario").get<std::string>()),
                          {clean_text(entry.at("verdict").get<std::string>()),
                           entry.contains("finding") ? CellStyle::bad : CellStyle::words},
                          {fmt::format("{:.1f}", entry.at("seconds").get<double>()), CellStyle::number},
                          {entry.at("seed").dump(), CellStyle::number},
                          name_cell(work_in(entry))});
  }
  Outline outline{.title = "Impel stress",
                  .conclusion = clean_text(stress_conclusion(document)),
                  .sections = {{clean_text(document.at("runtime").get<std::string>()), {}, {table}}}};
  outline.take_failures_from(stress_checks(document));
  return outline;
}

}  // namespace impel

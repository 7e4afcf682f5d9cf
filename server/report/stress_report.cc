#include "server/report/stress_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/text.h"
#include "workloads/input/units.h"
#include "workloads/measure/machine.h"
#include "workloads/model/run_request.h"
#include "workloads/stress/catalog.h"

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

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view{"-_./:=+"}.find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string{"'\\''"} : std::string{letter};
  return quoted + "'";
}

std::string counts_of(const Turn& turn) {
  std::string text = format_count(turn.sends) + " sends";
  std::uint64_t others = 0;
  for (const auto& [role, steps] : turn.steps) others += role != "send" ? steps : 0;
  text += fmt::format(", {} other steps", format_count(others));
  if (turn.heap.is_known() && !turn.is_finding()) {
    text += fmt::format(", memory level at {}", format_bytes(turn.heap.floors.back()));
  }
  return turn.emulation.empty() ? text : fmt::format("{} (emulated: {})", text, turn.emulation);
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

std::string StressReport::line(const Turn& turn) const {
  const std::string start = fmt::format("{:<20} {:<8}", name_of(turn), name_of(turn.verdict));
  if (turn.verdict == Turn::Verdict::unsupported)
    return fmt::format("{}: {}\n", start, printable(turn.subject));
  std::string text =
      fmt::format("{}{:6.1f} s  {}\n", start, to_seconds(turn.ran), printable(counts_of(turn)));
  if (!turn.is_finding()) return text;
  const auto add = [&text](const char* label, const std::string& value) {
    if (!value.empty()) text += fmt::format("    {:<10}{}\n", label, printable(value));
  };
  add("in:", turn.subject);
  add("expected:", turn.expected);
  add("seen:", turn.seen);
  add("options:", turn.options);
  add("repeat:", repeat_command(turn));
  return text;
}

std::string StressReport::summary(std::span<const Turn> turns, bool interrupted) const {
  std::vector<std::string_view> findings;
  for (const Turn& turn : turns) {
    if (turn.is_finding()) findings.push_back(name_of(turn));
  }
  const auto unsupported = std::ranges::count(turns, Turn::Verdict::unsupported, &Turn::verdict);
  return fmt::format("{}{} checked sends in {:.1f} s{}: {}\n", interrupted ? "interrupted after " : "",
                     format_count(total(turns, &Turn::sends)), to_seconds(total(turns, &Turn::ran)),
                     unsupported > 0 ? fmt::format(", {} unsupported", unsupported) : "",
                     findings.empty() ? "no violation" : fmt::format("FAILED {}", fmt::join(findings, ", ")));
}

std::string StressReport::document(std::span<const Turn> turns, bool interrupted) const {
  json rows = json::array();
  for (const Turn& turn : turns) {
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
      row["finding"] = {{"in", turn.subject},      {"expected", turn.expected},
                        {"seen", turn.seen},       {"signal", turn.signal},
                        {"options", turn.options}, {"repeat", repeat_command(turn)}};
    }
    rows.push_back(std::move(row));
  }
  json whole{{"format", kFormat},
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
  return json_text(whole, 2) + "\n";
}

std::string StressReport::repeat_command(const Turn& turn) const {
  std::string command = fmt::format("impel stress --scenario {} --seed {} --duration {}", name_of(turn),
                                    turn.seed, format_duration(std::max(turn.allowed, kShortestRepeat)));
  for (const std::string& word : flags) command += " " + for_shell(word);
  return command;
}

}  // namespace impel

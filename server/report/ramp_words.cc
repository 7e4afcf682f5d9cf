// The sentence for each side of a ramp: what it sustains, what that costs the senders, and what stopped it.
#include <fmt/format.h>

#include "server/report/phrases.h"
#include "server/report/ramp_report.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

constexpr std::pair<std::string_view, const char*> kOperationsOfRoles[] = {
    {"send", "sends"},           {"attach", "attaches"},
    {"swizzle", "swizzles"},     {"associate", "association operations"},
    {"classes", "new classes"},  {"renew", "renewals"},
    {"weak", "weak references"}, {"synchronize", "locks"}};

std::string p99_of(const Percentiles& times) { return format_time(times.p99_ns * 1e-9); }

// It follows "sustains 20 k attaches per second".
std::string cost_to_senders(const Ramp& ramp, const RampRow& row) {
  const RampStep &best = *row.best_step(), &lowest = row.steps.front();
  if (ramp.role == "send" || !best.sends_per_second || !best.latency)
    return best.role_latency ? fmt::format(", and 99% of them end within {} of when they were due",
                                           p99_of(*best.role_latency))
                             : "";
  std::string text = fmt::format(", at which the senders make {} sends per second with a p99 latency of {}",
                                 format_count(*best.sends_per_second), p99_of(*best.latency));
  if (&best != &lowest && lowest.sends_per_second && lowest.latency) {
    text += fmt::format(", against {} and {} at {}", format_count(*lowest.sends_per_second),
                        p99_of(*lowest.latency),
                        ramp.role == kThreadsRole ? load_in_words(ramp.role, lowest.offered)
                                                  : format_count(lowest.offered) + " per second");
  }
  return text;
}

std::string what_stopped(const Ramp& ramp, const RampRow& row) {
  const RampStep* step = row.limiting_step();
  if (step == nullptr) return ramp.finished ? "Its limit is higher than any step." : "";
  const std::string at = format_count(step->offered);
  if (row.limit == RampLimit::threshold)
    return fmt::format("At {} it misses the threshold {}.", at, listed(step->missed_thresholds));
  const std::string behind =
      ramp.role == kThreadsRole
          ? fmt::format("With {} senders, the throughput is only {:.1f} times that of one.", at,
                        step->achieved)
          : fmt::format("At {} it falls behind, and achieves {}.", at, format_count(step->achieved));
  if (row.limit == RampLimit::harness) {
    return fmt::format(
        "{} That limit is the harness's more than the runtime's: only {:.0f}% of the role's time is in "
        "the calls that are measured.",
        behind, 100 * row.steps.back().runtime_share.value_or(0));
  }
  if (row.limit != RampLimit::machine) return behind;
  if (step->threads_outnumber_cores)
    return behind + " That limit is the machine's: the threads outnumber its cores.";
  if (ramp.other_load > kMostOtherLoad)
    return fmt::format("{} That limit is the machine's: other work took {:.0f}% of its cores.", behind,
                       100 * *ramp.other_load);
  return behind + " The role spent little time in the runtime, so the machine may have stalled it.";
}

// Says when the sustained rate is less certain than it looks.
std::string on_doubts(const Ramp& ramp, const RampRow& row) {
  constexpr double kWideGap = 1.2;
  const RampStep *best = row.best_step(), *limiting = row.limiting_step();
  if (best == nullptr || !ramp.finished) return "";
  const RampStep* failed = std::find_if_not(row.steps.data(), best, std::mem_fn(&RampStep::passed));
  const bool is_wide = limiting && limiting->offered > std::max(kWideGap * best->offered, best->offered + 1);
  double least = best->offered;
  for (const RampStep& step : row.steps) least = std::min(least, step.least_achieved.value_or(least));
  return paragraph(
      {kWideGap * least < best->offered
           ? fmt::format("In one try it achieved only {}, so the machine's speed may have varied.",
                         format_count(least))
       : failed != best ? fmt::format("It also failed a lower step, at {}.", format_count(failed->offered))
                        : "",
       is_wide ? fmt::format("No step lay between {} and {}, so its limit may be anywhere between them.",
                             format_count(best->offered), format_count(limiting->offered))
               : ""});
}

std::string on_limitations(const RampRow& row) {
  std::vector<std::string> sentences;
  for (const Limitation& limitation : row.limitations) {
    if (const auto key = threshold_named_in(limitation.feature)) {
      sentences.push_back(fmt::format("The threshold {} could not be measured on it.", *key));
      continue;
    }
    sentences.push_back(limitation.emulated ? fmt::format("Its role {} is emulated.", limitation.feature)
                                            : fmt::format("It had to skip the role {}, and so did less work.",
                                                          limitation.feature));
  }
  return paragraph(sentences);
}

std::string answer_for(const Ramp& ramp, const RampRow& row) {
  if (row.limit == RampLimit::unsupported)
    return fmt::format("{} cannot do the role {}, so it was left out.", row.side, ramp.role);
  if (row.violations > 0)
    return fmt::format("{} gave {}; {}.", row.side, counted(row.violations, "wrong answer"),
                       row.failures.empty() ? "none was described" : row.failures.front());
  if (row.steps.empty()) return row.side + " has had no step.";
  const std::string sustains =
      !row.best_step()
          ? fmt::format("{} does not sustain even {}.", row.side,
                        load_in_words(ramp.role, row.steps.front().offered))
          : fmt::format("{} sustains {}{}{}.", row.side, row.limiting_step() ? "" : "at least ",
                        load_in_words(ramp.role, row.best_step()->offered), cost_to_senders(ramp, row));
  return paragraph({sustains, what_stopped(ramp, row), on_doubts(ramp, row), on_limitations(row)});
}

std::string ramp_conclusion(const Ramp& ramp) {
  std::vector<std::string> wrong, low;
  for (const RampRow& row : ramp.rows) {
    if (row.violations > 0) {
      wrong.push_back(row.side);
    } else if (ramp.fails_gate(row)) {
      low.push_back(row.side);
    }
  }
  if (!wrong.empty()) return fmt::format("Failed: {} gave wrong answers.", listed(wrong));
  if (!ramp.finished) return "Unfinished: the ramp did not run to its end.";
  if (!ramp.fail_below) return "Passed: no wrong answers.";
  const std::string gate = load_in_words(ramp.role, *ramp.fail_below);
  return low.empty() ? fmt::format("Passed: no wrong answers, and every side sustains {}.", gate)
                     : fmt::format("Failed: {} did not sustain {}.", listed(low), gate);
}

}  // namespace

std::string unit_of_load(std::string_view role) {
  if (role == kThreadsRole) return "senders";
  const auto* found =
      std::ranges::find(kOperationsOfRoles, role, [](const auto& entry) { return entry.first; });
  return fmt::format("{} per second", found != std::end(kOperationsOfRoles) ? found->second : "operations");
}

std::string load_in_words(std::string_view role, double load) {
  return role == kThreadsRole && load == 1 ? "1 sender" : format_count(load) + ' ' + unit_of_load(role);
}

Ramp in_words(Ramp ramp) {
  for (RampRow& row : ramp.rows) row.answer = answer_for(ramp, row);
  ramp.conclusion = ramp_conclusion(ramp);
  return ramp;
}

Answer answer_of(const Ramp& worded) {
  std::vector<std::string> sentences;
  for (const RampRow& row : worded.rows) sentences.push_back(row.answer);
  return {.workload = worded.workload, .text = paragraph(sentences)};
}

}  // namespace impel

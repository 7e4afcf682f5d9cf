#include "workloads/compare/conduct.h"

#include <sys/wait.h>

#include <algorithm>

#include "workloads/compare/statistics.h"
#include "workloads/input/spelling.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

// These two thresholds are average numbers of runnable threads.
constexpr double kMostlyWaiting = 0.5;
constexpr double kSeveralCores = 1.5;
// A threshold on CPU time divided by wall time. A busy machine can only lower that ratio.
constexpr double kSurelySeveralCores = 1.2;

Conduct judge_endings(const Program& program, const RowObservations& seen) {
  const auto is_wrong = [&](const ProgramRun& run) { return !ended_well(run, program); };
  Conduct conduct{.timed_runs = seen.timed_runs.size()};
  for (const ProgramRun& run : all_runs(seen)) {
    if (is_wrong(run) && !conduct.wrong_ending) conduct.wrong_ending = run;
    if (!run.left_running.empty()) conduct.left_running.insert(run.left_running);
    conduct.other_runtimes.insert(run.other_runtimes.begin(), run.other_runtimes.end());
    conduct.uncounted.insert(run.uncounted.begin(), run.uncounted.end());
  }
  if (std::ranges::none_of(seen.runs_alone, is_wrong))
    conduct.wrong_timed_runs = std::ranges::count_if(seen.timed_runs, is_wrong);
  return conduct;
}

// `runs` are those that had the machine to themselves.
std::optional<CoreUse> judge_cores(std::span<const ProgramRun> runs) {
  const auto median = [&](auto figure) {
    std::vector<double> figures;
    for (const ProgramRun& run : runs) figures.push_back(std::invoke(figure, run));
    return quartiles_of(figures).median;
  };
  const double cpu = median(&ProgramRun::cpu_seconds), wall = median(&ProgramRun::wall_seconds);
  const double threads = median([](const ProgramRun& run) { return run.runnable_threads.value_or(1); });
  if (threads < kMostlyWaiting) return CoreUse{CoreUse::Kind::mostly_waits, cpu, wall, threads};
  if (threads < kSeveralCores && cpu < kSurelySeveralCores * wall) return std::nullopt;
  return CoreUse{CoreUse::Kind::several_cores, cpu, wall, std::max(threads, cpu / wall)};
}

}  // namespace

std::vector<ProgramRun> all_runs(const RowObservations& seen) {
  std::vector<ProgramRun> runs = seen.runs_alone;
  runs.insert(runs.end(), seen.timed_runs.begin(), seen.timed_runs.end());
  return runs;
}

bool ended_well(const ProgramRun& run, const Program& program) {
  return WIFEXITED(run.status) &&
         static_cast<unsigned>(WEXITSTATUS(run.status)) == program.expected_exit.value_or(0);
}

std::string describe_ending(const ProgramRun& run) {
  return describe_wait_status(run.status) +
         (run.last_words.empty() ? "" : ", after printing " + in_quotes(run.last_words));
}

// Output that contains the time or a process id differs between any two runs, whatever the side. So two sides
// count as different only if one always prints the same and the other mostly prints something else.
Output compare_stream(std::span<const ProgramRun> ours, std::span<const ProgramRun> theirs,
                      std::uint64_t ProgramRun::* digest) {
  const auto agreeing = [&](std::span<const ProgramRun> runs,
                            std::span<const ProgramRun> with) -> std::size_t {
    return std::ranges::count(runs, with.back().*digest, digest);
  };
  // The first run is ignored if there are enough others, since a program may print extra lines when it
  // creates its settings.
  if (theirs.size() > 2 && ours.data() == theirs.data()) ours = ours.subspan(1);
  if (theirs.size() > 2) theirs = theirs.subspan(1);
  if (agreeing(theirs, theirs) == theirs.size()) {
    if (agreeing(ours, theirs) == ours.size()) return Output::same;
    const bool is_shown =
        std::min(ours.size(), theirs.size()) > 1 && 2 * agreeing(ours, theirs) < ours.size();
    return is_shown ? Output::different : Output::varies;
  }
  // Here `theirs` varies and `ours` may be constant. Two runs could agree only because they fell within one
  // second, so this needs more than three. Those include timed runs, which ran at the same time as the other
  // side's.
  const bool is_shown = ours.size() > 3 && agreeing(ours, ours) == ours.size() && agreeing(theirs, ours) == 0;
  return is_shown ? Output::different : Output::varies;
}

void judge_conduct(const Program& program, const Observations& observations, Comparison& comparison) {
  const Row* standard = nullptr;
  std::vector<ProgramRun> standard_runs, sound_runs_alone;
  for (auto seen = observations.rows.begin(); Row & row : comparison.rows) {
    const RowObservations& its = *seen++;
    Conduct& conduct = row.conduct = judge_endings(program, its);
    if (conduct.wrong_ending) continue;
    const std::vector<ProgramRun> runs = all_runs(its);
    if (!standard) std::tie(standard, standard_runs) = std::pair{&row, runs};
    const std::vector<ProgramRun>& ours = standard == &row ? standard_runs : runs;
    conduct.standard_output = compare_stream(ours, standard_runs, &ProgramRun::output_digest);
    conduct.standard_error = compare_stream(ours, standard_runs, &ProgramRun::errors_digest);
    conduct.output_held_against = standard->side;
    row.output = conduct.standard_error == Output::different ? Output::different : conduct.standard_output;
    conduct.fails_by_output = row.output == Output::different && !program.allows_different_output;
    sound_runs_alone.insert(sound_runs_alone.end(), its.runs_alone.begin(), its.runs_alone.end());
  }
  if (standard) comparison.core_use = judge_cores(sound_runs_alone);
}

}  // namespace impel

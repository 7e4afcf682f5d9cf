#include "workloads/compare/conduct.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "workloads/compare/statistics.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

// In runnable threads, on average.
constexpr double kMostlyWaiting = 0.5;
constexpr double kSeveralCores = 1.5;
// CPU time over wall time, which a busy machine can only lower.
constexpr double kSurelySeveralCores = 1.2;

void judge_endings(const RowObservations& seen, const Row& model, int status, bool in_turn, Row& row) {
  const auto differs = [&](const ProgramRun& run) { return run.status != status; };
  if (const auto run = std::ranges::find_if(seen.runs_alone, differs); run != seen.runs_alone.end()) {
    row.failures.push_back(fmt::format("it ended with {}, where {} ended with {}", describe_ending(*run),
                                       &row == &model ? "its other run" : model.side,
                                       describe_wait_status(status)));
  } else if (const auto timed = std::ranges::find_if(seen.timed_runs, differs);
             timed != seen.timed_runs.end()) {
    row.failures.push_back(
        fmt::format("{} of its {} timed runs ended with {}, where its first run ended with {}{}",
                    std::ranges::count_if(seen.timed_runs, differs), seen.timed_runs.size(),
                    describe_ending(*timed), describe_wait_status(status),
                    in_turn ? "" : "; if the program cannot run twice at once, use --in-turn"));
  }
}

std::vector<ProgramRun> all_runs(const RowObservations& seen) {
  std::vector<ProgramRun> runs = seen.runs_alone;
  runs.insert(runs.end(), seen.timed_runs.begin(), seen.timed_runs.end());
  return runs;
}

// Output that holds the time or a process id differs between any two runs, and says nothing of the sides.
Output compare_stream(std::span<const ProgramRun> ours, std::span<const ProgramRun> theirs,
                      std::uint64_t ProgramRun::* digest) {
  for (const auto runs : {ours, theirs}) {
    if (std::ranges::count(runs, runs.front().*digest, digest) != std::ssize(runs)) return Output::varies;
  }
  if (ours.front().*digest == theirs.front().*digest) return Output::same;
  return std::min(ours.size(), theirs.size()) > 1 ? Output::different : Output::varies;
}

void judge_output(std::span<const ProgramRun> runs, std::span<const ProgramRun> models, const Row& model,
                  Row& row) {
  row.output = compare_stream(runs, models, &ProgramRun::output_digest);
  if (row.output == Output::varies)
    row.notes.emplace_back("the standard output changes from run to run, so it was not compared");
  if (row.output == Output::different)
    row.notes.push_back(fmt::format("its standard output differs from that of {}", model.side));
  if (compare_stream(runs, models, &ProgramRun::errors_digest) == Output::different) {
    row.output = Output::different;
    row.notes.push_back(fmt::format("its standard error differs from that of {}", model.side));
  }
}

void note_strays(std::span<const ProgramRun> runs, Row& row) {
  std::set<std::string> notes;
  for (const ProgramRun& run : runs) {
    if (!run.left_running.empty())
      notes.insert(fmt::format("{} idled on after the program, and was ended", in_quotes(run.left_running)));
    for (const std::string& library : run.other_runtimes)
      notes.insert(
          fmt::format("the program loaded {} as well, and may have worked in that", in_quotes(library)));
  }
  row.notes.insert(row.notes.end(), notes.begin(), notes.end());
}

// `runs` are those that had the machine to themselves.
std::optional<std::string> remark_on_cores(std::span<const ProgramRun> runs, bool in_turn) {
  const auto median = [&](auto figure) {
    std::vector<double> figures;
    for (const ProgramRun& run : runs) figures.push_back(std::invoke(figure, run));
    return quartiles_of(figures).median;
  };
  const double cpu = median(&ProgramRun::cpu_seconds), wall = median(&ProgramRun::wall_seconds);
  const double threads = median([](const ProgramRun& run) { return run.runnable_threads.value_or(1); });
  if (threads < kMostlyWaiting) {
    return fmt::format("The program mostly waits: alone, it worked for {} of {}{}.", format_milliseconds(cpu),
                       format_milliseconds(wall), in_turn ? "" : ", and only --in-turn compares the whole");
  }
  if (threads < kSeveralCores && cpu < kSurelySeveralCores * wall) return std::nullopt;
  return fmt::format("The program uses several cores, about {:.1f} when it is alone{}.",
                     std::max(threads, cpu / wall),
                     in_turn ? "" : ", but it was timed on one; --in-turn gives it all of them");
}

}  // namespace

bool has_crashed(const ProgramRun& run) {
  constexpr int kCannotRun = 126, kShellsSignalBase = 128;
  const int code = WEXITSTATUS(run.status);
  return WIFSIGNALED(run.status) ||
         (code >= kCannotRun && code != kShellsSignalBase && code <= kShellsSignalBase + SIGSYS);
}

std::string describe_ending(const ProgramRun& run) {
  return describe_wait_status(run.status) +
         (run.last_words.empty() ? "" : ", after printing " + in_quotes(run.last_words));
}

std::optional<std::size_t> model_side(std::span<const std::vector<ProgramRun>> sides) {
  const auto rank = [](const std::vector<ProgramRun>& runs) {
    return std::pair{std::ranges::any_of(runs, has_crashed), runs.front().status != 0};
  };
  const auto best = std::ranges::min_element(sides, {}, rank);
  return rank(*best).first ? std::nullopt : std::optional<std::size_t>{best - sides.begin()};
}

void judge_conduct(const Observations& observations, Comparison& comparison) {
  std::vector<Row>& rows = comparison.rows;
  const bool in_turn = comparison.program->in_turn;
  std::vector<std::vector<ProgramRun>> alone;
  for (const RowObservations& seen : observations.rows) alone.push_back(seen.runs_alone);
  const std::size_t model = model_side(alone).value_or(0);
  const ProgramRun& expected = alone[model].front();
  for (std::size_t side = 0; side < rows.size(); ++side)
    judge_endings(observations.rows[side], rows[model], expected.status, in_turn, rows[side]);

  const auto reference = std::ranges::find_if(rows, &Row::passed);
  std::vector<ProgramRun> sound_runs_alone;
  for (std::size_t side = 0; side < rows.size(); ++side) {
    Row& row = rows[side];
    const std::vector<ProgramRun> runs = all_runs(observations.rows[side]);
    note_strays(runs, row);
    if (!row.passed()) {
      row.measurements.clear();
      continue;
    }
    judge_output(runs, all_runs(observations.rows[reference - rows.begin()]), *reference, row);
    sound_runs_alone.insert(sound_runs_alone.end(), alone[side].begin(), alone[side].end());
    if (rows.front().passed()) continue;
    for (Measurement& measurement : row.measurements) measurement.ratios.clear();
  }

  if (sound_runs_alone.empty()) return;
  if (expected.status != 0)
    comparison.remarks.push_back("The program ends with " + describe_ending(expected) + ".");
  if (auto remark = remark_on_cores(sound_runs_alone, in_turn)) comparison.remarks.push_back(*remark);
}

}  // namespace impel

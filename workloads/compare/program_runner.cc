#include "workloads/compare/program_runner.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <deque>

#include "workloads/base/input_error.h"
#include "workloads/compare/conduct.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/measure/cores.h"
#include "workloads/measure/short_turns.h"
#include "workloads/program/counts.h"
#include "workloads/program/measured_runs.h"
#include "workloads/program/sends.h"

namespace impel {
namespace {

// With more programs on one core, each would wait so long that the machine's speed could change between its
// turns.
constexpr std::uint64_t kMostProgramsAtOnce = 12;
// Each block runs on a core of its own. More would contend for the shared cache and for memory.
constexpr double kMostBlocksAtOnce = 4;

bool has_own_limit(const Limits& limits) { return limits.duration != Limits{}.duration; }

std::vector<std::string> in_folder(std::vector<std::string> words, const TemporaryFolder& folder) {
  for (std::string& word : words) boost::replace_all(word, kFolderMark, folder.path().native());
  return words;
}

// `own_name` and the folder's path are removed from the output before its digest is taken.
ProgramRun outcome_of(const MeasuredRuns& runs, std::size_t index, const TemporaryFolder& folder,
                      const std::string& own_name = {}) {
  const launcher::Report& report = *runs.report(index);
  const std::string& path = folder.path().native();
  return {.status = report.status,
          .last_words =
              report.status == 0 ? "" : boost::replace_all_copy(runs.last_words(index), path, kFolderMark),
          .output_digest = runs.digest(index, STDOUT_FILENO, {path, own_name}),
          .errors_digest = runs.digest(index, STDERR_FILENO, {path, own_name}),
          .cpu_seconds = report.cpu_seconds,
          .wall_seconds = report.wall_seconds,
          .runnable_threads = report.runnable_threads,
          .left_running = report.left_running};
}

// Whether the program was killed or could not be loaded, going by its wait status or a shell's exit code for
// that.
bool has_crashed(const ProgramRun& run) {
  constexpr int kCannotRun = 126, kShellsSignalBase = 128;
  const int code = WEXITSTATUS(run.status);
  return WIFSIGNALED(run.status) ||
         (code >= kCannotRun && code != kShellsSignalBase && code <= kShellsSignalBase + SIGSYS);
}

}  // namespace

ProgramRunner::ProgramRunner(const CompareRequest& request, const ComparisonPlan& plan, std::stop_token stop)
    : request_{request}, plan_{plan}, stop_{std::move(stop)}, runs_alone_(plan.rows.size()) {
  for (const Runtime& runtime : request.runtimes) runtimes_.try_emplace(runtime.name, runtime);
  std::map<std::pair<std::string, std::optional<std::string>>, Launch> prepared;
  for (const PlannedRow& row : plan.rows) {
    const auto [entry, is_new] =
        prepared.try_emplace({row.runtime, row.build}, Launch{program_.of_build(row.build).command});
    if (is_new) {
      entry->second.forget_inherited_runtime();
      runtimes_.at(row.runtime).load_in(entry->second);
    }
    Launch& launch = launches_.emplace_back(entry->second);
    const Runtime& runtime = *std::ranges::find(request.runtimes, row.runtime, &Runtime::name);
    if (row.has_counts) set_runtime_options(launch, runtime, row.options);
  }
}

// The first side runs twice, because a program's first run may fill a cache or write its settings. If nothing
// will be timed, a side whose output differs also runs twice, to show whether its output is stable. The first
// side then runs once more, in case the output contains the time of day.
Trial ProgramRunner::try_alone(std::size_t row) {
  Trial trial{{.machine = machine_}};
  std::vector<ProgramRun>& runs = runs_alone_[row];
  runs.push_back(run_alone(row, trial));
  const auto prints_alike = [](const ProgramRun& one, const ProgramRun& other) {
    return one.output_digest == other.output_digest && one.errors_digest == other.errors_digest;
  };
  const std::vector<ProgramRun>& first = runs_alone_.front();
  const bool differs = row > 0 && plan_.blocks == 0 && !prints_alike(runs.front(), first.back());
  if (row == 0 || differs) runs.push_back(run_alone(row, trial));
  check_trials(row);
  trial.runs = runs;
  if (Trial ignored; differs) trial.later_runs_of_first_side.push_back(run_alone(0, ignored));
  return trial;
}

ProgramRun ProgramRunner::run_alone(std::size_t row, Trial& trial) {
  const PlannedRow& planned = plan_.rows[row];
  Launch launch = launches_[row];
  const Substitution& runtime = runtimes_.at(planned.runtime);
  const LibraryLog log{launch, runtime};
  std::optional<SharedCounts> shared;
  std::optional<SharedSends> sends;
  if (planned.has_counts) {
    shared.emplace(launch, SharedCounts::Detail::with_causes).publish();
    sends.emplace(launch).watch_starts(launch, runtime);
    sends->publish();
  }
  launcher::Order settings = limits();
  settings.samples_threads = true;
  auto [run, peak_bytes, has_unwaited] = run_together({{row, launch}}, settings).front();
  most_bytes_ = std::max(most_bytes_, peak_bytes);
  has_unwaited_ |= has_unwaited;
  longest_alone_ = std::max(longest_alone_, Duration{static_cast<Duration::rep>(1e9 * run.wall_seconds)});

  const auto loaded = log.read();
  run.other_runtimes = runtime.others_among(loaded);
  if (!runtime.is_among(loaded)) {
    const std::string instead = run.other_runtimes.empty()
                                    ? ""
                                    : fmt::format(", but {} instead", in_quotes(run.other_runtimes.front()));
    const std::string ending = run.status == 0 ? "" : fmt::format(" It ended with {}.", describe_ending(run));
    throw InputError{fmt::format("{} never loaded the runtime {}{}, so there is nothing to compare.{} {}",
                                 in_quotes(launch.command.front()), in_quotes(planned.runtime), instead,
                                 ending, runtime.why_not_loaded(launch))};
  }
  if (const RuntimeOption* option = shared ? shared->overridden_option() : nullptr) {
    throw InputError{fmt::format(
        "{} ran with another {} than {}, so there is nothing to compare. The program, or a script that "
        "starts "
        "it, must leave {} as it finds it, and not call impel_set_option()",
        program_on(row), option->noun, in_quotes(planned.options.*option->value), option->variable)};
  }
  // Another build of Impel may count in another way.
  if (shared && shared->processes() > 0) {
    const ProgramCounts counts = shared->read();
    Result& result = trial.result;
    result.cache = counts.cache;
    result.details = shared->read_details();
    result.most_misses = counts.most_misses;
    result.most_bytes = counts.most_bytes;
  }
  if (sends && sends->reader().file().processes > 0) {
    trial.profile = sends->reader().profile();
    trial.result.counts.sends = trial.profile->sends;
    run.uncounted = sends->unseen_programs();
  }
  return run;
}

void ProgramRunner::check_trials(std::size_t row) const {
  const std::vector<ProgramRun>& first = runs_alone_.front();
  if (first.front().status != first.back().status && std::ranges::none_of(first, has_crashed)) {
    throw InputError{fmt::format(
        "{} ended first with {}, and then with {}. It must do the same every time: give it a fresh folder "
        "with {}, or restore its files with --prepare",
        program_on(0), describe_ending(first.front()), describe_ending(first.back()), kFolderMark)};
  }
  const auto crashes = [&](const std::vector<ProgramRun>& runs) {
    return std::ranges::any_of(
        runs, [&](const ProgramRun& run) { return has_crashed(run) && !ended_well(run, program_); });
  };
  if (row + 1 == runs_alone_.size() && std::ranges::all_of(runs_alone_, crashes)) {
    throw std::runtime_error{fmt::format("{} ended with {}{}", program_on(0),
                                         describe_ending(*std::ranges::find_if(first, has_crashed)),
                                         row == 0 ? "" : ", and crashed with every other choice too")};
  }
}

bool ProgramRunner::failed_alone(std::size_t row) const {
  return !std::ranges::all_of(runs_alone_[row],
                              [&](const ProgramRun& run) { return ended_well(run, program_); });
}

std::vector<unsigned> ProgramRunner::cores_for_blocks(const Machine& machine) {
  std::vector<unsigned> cores = usable_cores();
  const double allowed = std::clamp(machine.cpu_limit.value_or(kMostBlocksAtOnce), 1.0, kMostBlocksAtOnce);
  cores.resize(std::min(cores.size(), static_cast<std::size_t>(allowed)));
  return cores;
}

std::uint64_t ProgramRunner::copies_that_fit() const {
  return std::min(request_.limits.worker_memory_bytes, available_memory_bytes() / 2) / most_bytes_;
}

// One block's --prepare must not run while another's programs do, since it may restore files that they use.
unsigned ProgramRunner::most_blocks_at_once() const {
  if (program_.in_turn || program_.prepare) return 1;
  return std::max<std::uint64_t>(std::min<std::uint64_t>(copies_that_fit() / plan_.sides, cores_.size()), 1);
}

// Sides that do not fit in memory together run in groups, and each group includes a run of the first side. A
// side that has already failed is not run again.
std::vector<TimedRun> ProgramRunner::time_block(const std::vector<std::size_t>& rows) {
  std::vector<std::size_t> waiting = rows;
  std::erase_if(waiting, [&](std::size_t row) { return failed_alone(row); });
  std::optional<unsigned> core;
  if (!program_.in_turn && !cores_.empty()) core = cores_[blocks_started_++ % cores_.size()];
  std::map<std::size_t, TimedRun> runs;
  while (!waiting.empty()) {
    const std::size_t room =
        program_.in_turn ? 1 : std::clamp<std::uint64_t>(copies_that_fit(), 2, kMostProgramsAtOnce);
    std::vector<std::size_t> group{waiting.begin(), waiting.begin() + std::min(room, waiting.size())};
    if (!program_.in_turn && !failed_alone(0) && std::ranges::count(group, 0U) == 0) {
      group.resize(std::min(group.size(), room - 1));
      group.insert(group.begin() + group.back() % (group.size() + 1), 0);  // at a varying position
    }
    time_group(group, core, runs);
    std::erase_if(waiting, [&](std::size_t row) { return runs.contains(row); });
  }
  std::vector<TimedRun> in_order;
  for (const std::size_t row : rows) {
    runs[row].result.machine = machine_;
    in_order.push_back(std::move(runs[row]));
  }
  return in_order;
}

void ProgramRunner::time_group(const std::vector<std::size_t>& rows, std::optional<unsigned> core,
                               std::map<std::size_t, TimedRun>& runs) const {
  std::vector<Start> starts;
  for (const std::size_t row : rows) starts.push_back({row, launches_[row]});
  launcher::Order settings = limits();
  if (core) settings.core = *core;
  settings.traces = has_unwaited_;
  // The time limit is extended, because the programs share one core, even those that would use several.
  if (!plan_.budget && !has_own_limit(request_.limits))
    settings.longest_seconds +=
        to_seconds(longest_alone_) * static_cast<double>(rows.size() * machine_.cores);
  const std::vector<Finish> finishes = run_together(starts, settings);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& [run, peak_bytes, has_unwaited] = finishes[i];
    TimedRun& timed = runs[rows[i]];
    timed.program_runs.push_back(run);
    timed.values = {{kCpuTime, 1e9 * run.cpu_seconds}, {kPeakMemory, static_cast<double>(peak_bytes)}};
    if (program_.in_turn) timed.values[kWallTime] = 1e9 * run.wall_seconds;
  }
  if (std::ranges::count(rows, 0U) == 0) return;
  for (const std::size_t row : rows) runs[row].first_side = runs[0].values;
}

std::vector<ProgramRunner::Finish> ProgramRunner::run_together(const std::vector<Start>& starts,
                                                               launcher::Order settings) const {
  std::deque<TemporaryFolder> folders(starts.size());
  std::deque<MeasuredRuns> preparations;  // whatever one has started, such as a server, lasts for the run
  std::vector<launcher::Order> orders;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    settings.command = in_folder(starts[i].launch.command, folders[i]);
    settings.variables = starts[i].launch.variables;
    orders.push_back(settings);
    if (!program_.prepare) continue;
    launcher::Order order = limits();
    order.command =
        in_folder({"/bin/sh", "-c", *program_.of_build(plan_.rows[starts[i].row].build).prepare}, folders[i]);
    order.awaits_children = false;
    MeasuredRuns& preparation = preparations.emplace_back(std::span{&order, 1});
    if (!preparation.wait(stop_)) throw Cancelled{};
    check_report(*preparation.report(0), order, "the command of --prepare");
    if (const ProgramRun run = outcome_of(preparation, 0, folders[i]); run.status != 0)
      throw InputError{"the command of --prepare ended with " + describe_ending(run)};
  }

  const std::jthread turn_ender = settings.core ? start_ending_turns(*settings.core) : std::jthread{};
  MeasuredRuns runs{orders};
  if (!runs.wait(stop_)) throw Cancelled{};
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (runs.report(i)) check_report(*runs.report(i), settings, program_on(starts[i].row));
  }
  std::vector<Finish> finishes;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    // A build's path is ignored in its output, so that printing it does not count as a difference.
    const std::string& name = starts[i].launch.command.front();
    finishes.push_back({outcome_of(runs, i, folders[i], name != program_.command.front() ? name : ""),
                        runs.report(i)->peak_bytes, runs.report(i)->has_unwaited});
  }
  return finishes;
}

// An endless loop cannot be told from useful work, so each run has a time limit. With a budget, the limit is
// the whole budget, since a longer run could give no verdict. Without one, it is six hang timeouts (a minute
// by default) plus ten times the longest run alone. One more hang timeout is added in either case.
launcher::Order ProgramRunner::limits() const {
  const Limits& limits = request_.limits;
  const Duration without_budget =
      has_own_limit(limits) ? limits.duration : 6 * limits.hang_timeout + 10 * longest_alone_;
  const Duration longest =
      plan_.budget.value_or(request_.whole_budget.value_or(without_budget)) + limits.hang_timeout;
  return {.hang_seconds = to_seconds(limits.hang_timeout),
          .longest_seconds = to_seconds(std::min(longest, limits.duration)),
          .memory_bytes = limits.worker_memory_bytes};
}

void ProgramRunner::check_report(const launcher::Report& report, const launcher::Order& limit,
                                 const std::string& who) const {
  const bool is_within_budget =
      (plan_.budget || request_.whole_budget) && limit.longest_seconds < to_seconds(request_.limits.duration);
  const auto ended = [&](const std::string& why, const char* flag) {
    return std::runtime_error{
        fmt::format("{} {}, so it was ended; if that is expected, raise {}", who, why, flag)};
  };
  switch (report.trouble) {
    case launcher::Trouble::none:
      return;
    case launcher::Trouble::cannot_start:
      throw InputError{report.why_not_started +
                       (!program_.builds.empty() ? ""
                        : program_.command.front().find(kBuildMark) != std::string::npos
                            ? ". {build} needs --builds OLD,NEW"
                            : ". What follows -- is a program; a workload goes before it")};
    case launcher::Trouble::hung:
      throw ended("hung: it used no CPU time for " + format_time(limit.hang_seconds), "--hang-timeout");
    case launcher::Trouble::too_long:
      throw ended("was still running after " + format_time(limit.longest_seconds),
                  is_within_budget ? "--budget" : "--max-duration");
    case launcher::Trouble::too_large:
      throw ended("held more than " + format_bytes(static_cast<double>(limit.memory_bytes)),
                  "--max-worker-memory");
  }
}

std::string ProgramRunner::program_on(std::size_t row) const {
  return fmt::format("{} with {}", in_quotes(launches_[row].command.front()),
                     in_quotes(plan_.rows[row].side));
}

}  // namespace impel

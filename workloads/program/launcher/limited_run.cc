#include "workloads/program/launcher/limited_run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "workloads/base/input_error.h"
#include "workloads/input/duration.h"
#include "workloads/measure/cores.h"
#include "workloads/measure/short_turns.h"

namespace impel::launcher {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckInterval = 100ms;
constexpr auto kSampleInterval = 3ms;
constexpr unsigned kFewestSamples = 10;
// Processes that outlive the program count as daemons, and not as part of its work, once they use less than
// kCpuSecondsOfADaemon of CPU time within kPatienceWithDaemons.
constexpr auto kPatienceWithDaemons = 1s;
constexpr double kCpuSecondsOfADaemon = 0.02;

Watchdog::Allowance allowance_of(const Order& order) {
  const auto from_seconds = [](double seconds) {
    constexpr double kNearlyForEver = 9e9;
    return std::chrono::round<Duration>(std::chrono::duration<double>{std::min(seconds, kNearlyForEver)});
  };
  return {from_seconds(order.hang_seconds), order.memory_bytes, from_seconds(order.longest_seconds)};
}

// Discards all but the end of a very long output, so that a program that prints endlessly cannot fill the
// memory.
void drop_if_long(int output) {
  constexpr off_t kLastWords = 1 << 16;
  if (struct stat file{}; fstat(output, &file) == 0 && file.st_size > kLongestKeptOutput)
    fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, file.st_size - kLastWords);
}

}  // namespace

// The launcher blocks signals, since it must outlive the processes that it starts. It stops early only if the
// report's pipe is closed.
LimitedRun::LimitedRun(const Order& order) : order_{order}, watchdog_{allowance_of(order)} {
  if (access("/proc/thread-self/children", R_OK) != 0)
    throw std::runtime_error{"it needs /proc, and a kernel with CONFIG_PROC_CHILDREN"};
  std::ignore = std::freopen("/dev/null", "r", stdin);
  const auto place = [this](pid_t id) {
    setpgid(id, id);  // so that a script's `kill 0` reaches only its own processes
    if (order_.core) {
      run_only_on({&*order_.core, 1}, id);
      ask_for_short_turns(id);
    }
    started_ = last_end_ = Clock::now();
  };
  const auto note_end = [this](pid_t id, const rusage& its_usage) {
    if (report_.left_running.empty()) last_end_ = Clock::now();
    if (!tree_->status()) last_work_ = last_end_;
    usage_.note_end(id, its_usage);
  };
  try {
    tree_.emplace(Supervision{{order.command, order.variables}, place, note_end, order.traces});
  } catch (const InputError& error) {
    report_ = {Trouble::cannot_start, error.what()};
  }
}

LimitedRun::~LimitedRun() {
  if (tree_) tree_->end_all();
}

bool LimitedRun::is_over() const {
  return report_.trouble != Trouble::none || !report_.left_running.empty() || !tree_->has_processes() ||
         (tree_->status() && !order_.awaits_children);
}

std::optional<Report> LimitedRun::watch() {
  if (!tree_) return report_;
  unsigned samples = 0, runnable = 0;
  auto next_check = started_ + kCheckInterval;
  auto next_sample = order_.samples_threads ? started_ + kSampleInterval : Clock::time_point::max();
  while (!is_over()) {
    if (tree_->wait(std::min(next_sample, next_check) - Clock::now(), kReport).has_hung_up)
      return std::nullopt;
    if (!is_over() && Clock::now() >= next_sample) {
      const Descendants alive = tree_->alive();
      if (!tree_->status()) runnable += alive.runnable_threads(), ++samples;
      for (const ProcessState& process : alive.states()) usage_.note(process);
      next_sample = Clock::now() + kSampleInterval;
    }
    if (!is_over() && Clock::now() >= next_check) {
      check_limits();
      next_check = Clock::now() + kCheckInterval;
    }
  }
  report_.status = tree_->status().value_or(0);
  report_.cpu_seconds = usage_.cpu_seconds();
  report_.peak_bytes = usage_.peak_bytes();
  report_.has_unwaited = usage_.has_unwaited();
  report_.wall_seconds = to_seconds(last_end_ - started_);
  if (samples >= kFewestSamples) report_.runnable_threads = static_cast<double>(runnable) / samples;
  return report_;
}

void LimitedRun::check_limits() {
  drop_if_long(STDOUT_FILENO);
  drop_if_long(STDERR_FILENO);
  const Descendants alive = tree_->alive();
  const std::vector<ProcessState> processes = alive.states();
  double cpu_seconds = Usage::collected_cpu_seconds();
  for (const ProcessState& process : processes) {
    usage_.note(process);
    cpu_seconds += process.own_cpu_seconds + process.waited_cpu_seconds;
  }
  const bool has_ended = tree_->status().has_value();
  const bool has_worked = std::abs(cpu_seconds - cpu_seconds_then_) > (has_ended ? kCpuSecondsOfADaemon : 0);
  if (has_worked) {
    cpu_seconds_then_ = cpu_seconds;
    last_work_ = Clock::now();
  }
  if (has_worked || has_ended) watchdog_.note_progress();
  if (const auto breach = watchdog_.check(alive.most_resident_bytes())) {
    report_.trouble = breach == Watchdog::Breach::hung        ? Trouble::hung
                      : breach == Watchdog::Breach::too_large ? Trouble::too_large
                                                              : Trouble::too_long;
  } else if (has_ended && !processes.empty() && Clock::now() - last_work_ > kPatienceWithDaemons) {
    report_.left_running = processes.front().name.empty() ? "?" : processes.front().name;
    tree_->end_all();
  }
}

}  // namespace impel::launcher

#include "workloads/program/launcher/process_tree.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <system_error>
#include <thread>

#include "workloads/input/duration.h"
#include "workloads/base/input_error.h"
#include "workloads/measure/cores.h"
#include "workloads/measure/short_turns.h"
#include "workloads/program/launcher/descendants.h"

namespace impel::launcher {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckInterval = 100ms;
constexpr auto kSampleInterval = 3ms;
constexpr unsigned kFewestSamples = 10;
// What a program leaves behind is a daemon, and not a part of its work, once it has used less than that much
// CPU time in this long.
constexpr auto kPatienceWithDaemons = 1s;
constexpr double kCpuSecondsOfADaemon = 0.02;
constexpr auto kTimeToCleanUp = 500ms;
constexpr auto kTimeToDie = 5s;

rusage usage_of_reaped() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage;
}

double cpu_seconds_of(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// A program that prints without end must not fill the memory. The last words of an output are kept.
void drop_if_long(int output) {
  constexpr off_t kLastWords = 1 << 16;
  if (struct stat file{}; fstat(output, &file) == 0 && file.st_size > kLongestKeptOutput)
    fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, file.st_size - kLastWords);
}

}  // namespace

ProcessTree::ProcessTree(const Order& order) : order_{order} {
  // Only the closing of the report ends a launcher, since it must outlive what it has started.
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  child_signals_ = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  if (child_signals_ < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot watch a program's processes"};
  if (access("/proc/thread-self/children", R_OK) != 0)
    throw std::runtime_error{"it needs /proc, and a kernel with CONFIG_PROC_CHILDREN"};
  start();
}

// This kind of Child is forked. The other shares its parent's memory until exec, and the kernel then takes
// the parent's peak for the child's ru_maxrss. After a fork it takes only the few pages that were copied.
void ProcessTree::start() try {
  std::ignore = std::freopen("/dev/null", "r", stdin);
  started_ = last_end_ = last_progress_ = Clock::now();
  program_.emplace(Launch{.command = order_.command, .variables = order_.variables, .is_users_program = true},
                   [&](pid_t id) {
                     setpgid(id, id);  // so that a script's `kill 0` reaches only its own processes
                     if (!order_.core) return;
                     run_only_on({&*order_.core, 1}, id);
                     ask_for_short_turns(id);
                   });
} catch (const InputError& error) {
  report_ = {Trouble::cannot_start, error.what()};
}

std::optional<Report> ProcessTree::watch() {
  unsigned samples = 0, runnable = 0;
  auto next_check = started_ + kCheckInterval, next_sample = started_ + kSampleInterval;
  while (report_.trouble == Trouble::none && reap() && (order_.awaits_children || !program_has_ended_)) {
    const bool is_sampling = order_.samples_threads && !program_has_ended_;
    const auto pause = (is_sampling ? std::min(next_sample, next_check) : next_check) - Clock::now();
    pollfd events[] = {{kReport}, {child_signals_, POLLIN}};
    poll(events, 2, std::max<int>(std::chrono::ceil<std::chrono::milliseconds>(pause).count(), 0));
    if (events[0].revents != 0) return std::nullopt;
    if (signalfd_siginfo ended; read(child_signals_, &ended, sizeof ended) > 0 && !reap()) break;
    if (is_sampling && Clock::now() >= next_sample) {
      runnable += Descendants{}.runnable_threads();
      ++samples;
      next_sample = Clock::now() + kSampleInterval;
    }
    if (Clock::now() >= next_check) {
      check_limits();
      next_check = Clock::now() + kCheckInterval;
    }
  }
  const rusage usage = usage_of_reaped();
  report_.cpu_seconds = cpu_seconds_of(usage);
  report_.peak_bytes = std::uint64_t{1024} * usage.ru_maxrss;
  report_.wall_seconds = to_seconds(last_end_ - started_);
  if (samples >= kFewestSamples) report_.runnable_threads = static_cast<double>(runnable) / samples;
  return report_;
}

bool ProcessTree::reap() {
  for (;;) {
    siginfo_t ended{};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
    if (ended.si_pid == 0) return true;
    if (report_.left_running.empty()) last_end_ = Clock::now();
    if (program_has_ended_ || ended.si_pid != program_->id()) {
      waitpid(ended.si_pid, nullptr, 0);
      continue;
    }
    program_has_ended_ = true;
    report_.status = program_->wait();
    last_progress_ = last_end_;
  }
}

void ProcessTree::check_limits() {
  drop_if_long(STDOUT_FILENO);
  drop_if_long(STDERR_FILENO);
  const Descendants alive;
  const auto now = Clock::now();
  const double cpu_seconds = alive.cpu_seconds() + cpu_seconds_of(usage_of_reaped());
  if (std::abs(cpu_seconds - cpu_seconds_then_) > (program_has_ended_ ? kCpuSecondsOfADaemon : 0)) {
    cpu_seconds_then_ = cpu_seconds;
    last_progress_ = now;
  }
  if (alive.most_resident_bytes() > order_.memory_bytes) {
    report_.trouble = Trouble::too_large;
  } else if (to_seconds(now - started_) > order_.longest_seconds) {
    report_.trouble = Trouble::too_long;
  } else if (!program_has_ended_ && to_seconds(now - last_progress_) > order_.hang_seconds) {
    report_.trouble = Trouble::hung;
  } else if (program_has_ended_ && now - last_progress_ > kPatienceWithDaemons) {
    report_.left_running = alive.first_name();
    end_all();
  }
}

// A script gets a moment to remove its lock files. A process that has become another user may be beyond
// reach.
void ProcessTree::end_all() {
  if (!reap()) return;
  const auto asked = Clock::now();
  Descendants{}.signal(SIGTERM);
  while (reap() && Clock::now() - asked < kTimeToDie) {
    if (Clock::now() - asked > kTimeToCleanUp) Descendants{}.signal(SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
}

}  // namespace impel::launcher

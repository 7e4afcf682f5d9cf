#include "workloads/process/process_tree.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

void trace(pid_t program) {
  constexpr long kEveryDescendant = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  if (ptrace(PTRACE_SEIZE, program, nullptr, kEveryDescendant) == 0) return;
  throw InputError{
      std::string{
          "the program does not wait for its children, so measuring them takes ptrace, which was refused: "} +
      std::strerror(errno)};
}

// Lets a traced thread go on as it would have. `cause` is a signal, with any ptrace event in its second byte.
void resume(pid_t thread, int cause) {
  const long signal = cause & 0xff;
  const int event = cause >> 8;
  const bool is_job_control = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
  ptrace(is_job_control ? PTRACE_LISTEN : PTRACE_CONT, thread, nullptr, event == 0 ? signal : 0L);
}

}  // namespace

sigset_t block_every_signal() {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

ProcessTree::ProcessTree(Supervision supervision) : on_end_{std::move(supervision.on_end)} {
  supervision.program.is_users_program = true;
  supervision.program.blocked_signals = block_every_signal();
  sigset_t all;
  sigfillset(&all);
  signals_ = {signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // This constructor of Child uses fork. With posix_spawn the child would share our memory until exec, and
  // the kernel would count our peak in its ru_maxrss. After a fork, only the few copied pages count.
  program_.emplace(supervision.program, [&](pid_t id) {
    if (supervision.traces) trace(id);
    if (supervision.prepare) supervision.prepare(id);
  });
}

ProcessTree::Events ProcessTree::wait(std::chrono::nanoseconds patience, int pipe) {
  const auto [seconds, nanoseconds] = std::lldiv(std::max<long long>(patience.count(), 0), std::nano::den);
  const timespec timeout{seconds, nanoseconds};
  pollfd sources[] = {{pipe}, {signals_.get(), POLLIN}};
  ppoll(sources, 2, &timeout, nullptr);
  Events events{.has_hung_up = sources[0].revents != 0};
  for (signalfd_siginfo signal; read(signals_.get(), &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo != SIGCHLD) events.signals.push_back(signal);
  }
  collect();
  return events;
}

void ProcessTree::collect() {
  // A traced program can make events as fast as they are handled, and the caller has limits to check. If any
  // are left over, a SIGCHLD of our own wakes the next wait.
  constexpr int kMostAtOnce = 256;
  for (int handled = 0; handled < kMostAtOnce; ++handled) {
    siginfo_t event{};
    rusage usage{};
    // Unlike the C library's function, the system call gives the usage.
    has_processes_ = syscall(SYS_waitid, P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL, &usage) == 0;
    if (event.si_pid == 0) return;
    if (event.si_code == CLD_TRAPPED) {
      resume(event.si_pid, event.si_status);
      continue;
    }
    if (on_end_) on_end_(event.si_pid, usage);
    if (!status_ && event.si_pid == program_->id()) {
      status_ = program_->wait();
    } else {
      waitpid(event.si_pid, nullptr, __WALL);
    }
  }
  raise(SIGCHLD);
}

// A script gets a moment to remove its lock files. A process that has become another user may be beyond
// reach.
void ProcessTree::end_all() {
  using namespace std::chrono_literals;
  constexpr auto kTimeToCleanUp = 500ms;
  constexpr auto kTimeToDie = 5s;
  collect();
  const auto asked = std::chrono::steady_clock::now();
  const auto waited = [&] { return std::chrono::steady_clock::now() - asked; };
  if (has_processes_) alive().signal(SIGTERM);
  for (; has_processes_ && waited() < kTimeToDie; wait(2ms)) {
    if (waited() > kTimeToCleanUp) alive().signal(SIGKILL);
  }
}

}  // namespace impel

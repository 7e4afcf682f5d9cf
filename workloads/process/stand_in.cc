#include "workloads/process/stand_in.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <system_error>

namespace impel {
namespace {

sigset_t every_signal() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

// A signal that was sent to our whole process group has reached the program already, and must not reach it
// twice. The kernel does not say which way a signal came. So an idle process waits in the group with every
// signal blocked: what is pending there was sent to the group.
class GroupWitness {
 public:
  GroupWitness() { replace(); }

  // The signals since the last call. Signal 1 is the lowest bit.
  std::uint64_t take() {
    if (!idle_) return 0;
    std::ifstream status{fmt::format("/proc/{}/status", idle_->id())};
    for (std::string word; status >> word && word != "ShdPnd:";) continue;
    std::uint64_t pending = 0;
    status >> std::hex >> pending;
    if (pending != 0) replace();
    return pending;
  }

 private:
  void replace() {
    const int input = pipe_.first.get();  // it ends when we do
    try {
      idle_.emplace(
          Launch{.command = {"/bin/cat"},
                 .descriptors = {{STDIN_FILENO, input}, {STDOUT_FILENO, input}, {STDERR_FILENO, input}},
                 .blocked_signals = every_signal()});
    } catch (const std::system_error&) {
      // Without it, only the terminal's signals are known to be the group's.
    }
  }

  std::pair<Descriptor, Descriptor> pipe_ = Descriptor::pipe();
  std::optional<Child> idle_;
};

// Waits for the first. Gives none if the time runs out.
std::vector<siginfo_t> arriving_signals(std::chrono::nanoseconds patience) {
  const sigset_t all = every_signal();
  const auto [seconds, nanoseconds] = std::lldiv(std::max<long long>(patience.count(), 0), std::nano::den);
  timespec timeout{seconds, nanoseconds};
  std::vector<siginfo_t> arrived;
  for (siginfo_t info; sigtimedwait(&all, &info, &timeout) > 0; timeout = {}) {
    if (info.si_signo != SIGCHLD) arrived.push_back(info);
  }
  return arrived;
}

bool is_stop_request(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

bool is_from_terminal(const siginfo_t& info) {
  const int signal = info.si_signo;
  return info.si_code == SI_KERNEL &&
         (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || is_stop_request(signal));
}

void pass_on(const siginfo_t& info, pid_t program, std::uint64_t groups_signals) {
  const bool is_groups = is_from_terminal(info) || (groups_signals >> (info.si_signo - 1) & 1) != 0;
  if (is_groups && getpgid(program) == getpgrp()) return;
  // Our own SIGPIPE is not the program's, and nor is what the program sends to its parent.
  if (info.si_code <= SI_USER && (info.si_pid == getpid() || info.si_pid == program)) return;
  if (info.si_code == SI_QUEUE) {
    sigqueue(program, info.si_signo, info.si_value);
  } else {
    kill(program, info.si_signo);
  }
}

void take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
}

// The signal that has stopped the program, or 0.
int stopped_by(pid_t program) {
  siginfo_t info{};
  waitid(P_PID, program, &info, WSTOPPED | WNOHANG | WNOWAIT);
  return info.si_pid == program ? info.si_status : 0;
}

// The other end of a pipe learns that it has been closed only when every process has closed it.
void let_go_of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) return;
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, descriptor);
  close(nothing);
}

}  // namespace

int run_to_its_end(StandIn stand_in) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kSecond{1};
  const sigset_t all = every_signal();
  pthread_sigmask(SIG_BLOCK, &all, &stand_in.program.blocked_signals);
  std::optional<GroupWitness> witness;
  Child program{stand_in.program, [&](pid_t id) {
                  let_go_of(STDIN_FILENO);
                  if (!stand_in.keeps_output) let_go_of(STDOUT_FILENO);
                  witness.emplace();
                  stand_in.prepare(id);
                }};

  bool was_asked_to_stop = false;
  for (auto next_second = Clock::now() + kSecond; !program.poll();) {
    const std::vector<siginfo_t> arrived = arriving_signals(next_second - Clock::now());
    const std::uint64_t groups_signals = arrived.empty() ? 0 : witness->take();
    for (const siginfo_t& info : arrived) {
      pass_on(info, program.id(), groups_signals);
      was_asked_to_stop = is_stop_request(info.si_signo) || (was_asked_to_stop && info.si_signo != SIGCONT);
    }
    // A shell waits for us to stop. But whoever sends SIGSTOP to the program alone will continue it alone.
    if (const int signal = stopped_by(program.id());
        is_stop_request(signal) || (signal != 0 && was_asked_to_stop))
      take_default_action(signal);
    if (Clock::now() < next_second) continue;
    stand_in.each_second();
    next_second = Clock::now() + kSecond;
  }
  return program.wait();
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would take the place of the program's
  take_default_action(WTERMSIG(wait_status));
  return 128 + WTERMSIG(wait_status);  // a container's first process cannot kill itself
}

}  // namespace impel

#include "workloads/process/stand_in.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "workloads/process/process_tree.h"
#include "workloads/process/signal_relay.h"

namespace impel {
namespace {

constexpr std::chrono::milliseconds kBetweenMoments{1000};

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
  dup2(Descriptor::open("/dev/null", O_RDWR).get(), descriptor);
}

// Those that a service manager has passed, as sd_listen_fds(3) describes.
void let_go_of_activated_sockets() {
  const char *owner = std::getenv("LISTEN_PID"), *count = std::getenv("LISTEN_FDS");
  if (owner == nullptr || count == nullptr || std::atoi(owner) != getpid()) return;
  constexpr int kFirst = 3;
  for (int socket = kFirst; socket - kFirst < std::atoi(count) && fcntl(socket, F_GETFD) == 0; ++socket)
    let_go_of(socket);
}

// Releases the descriptors that would survive an exec, except standard error.
void let_go_of_inherited_files() {
  const auto nothing = Descriptor::open("/dev/null", O_RDWR);
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd", error}) {
    const int file = std::stoi(entry.path().filename());
    if (file != STDERR_FILENO && fcntl(file, F_GETFD) == 0) dup3(nothing.get(), file, O_CLOEXEC);
  }
}

// Whether this process adopts orphans, as PID 1 and subreapers do. If so, the orphaned copy that run_beside()
// makes would become a child of the program.
bool adopts_orphans() {
  int is_subreaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper != 0);
}

// Runs in the original process: waits for the copy's signal on `link`, and then execs the program. If the
// copy or the exec fails, the copy prints the error, and this process exits once the copy has closed `link`.
[[noreturn]] void become_when_told(const Launch& program, const Descriptor& link) {
  constexpr int kCannotRun = 2;
  char go = 0;
  if (read(link.get(), &go, 1) == 1) {
    const int error = become(program);
    send(link.get(), &error, sizeof error, MSG_NOSIGNAL);
    std::ignore = TEMP_FAILURE_RETRY(read(link.get(), &go, 1));
  }
  _exit(kCannotRun);
}

}  // namespace

ProgramEnding run_as_parent(StandIn stand_in) {
  using Clock = std::chrono::steady_clock;
  std::optional<SignalRelay> relay;
  ProcessTree tree{{.program = stand_in.program, .prepare = [&](pid_t id) {
                      let_go_of(STDIN_FILENO);
                      if (!stand_in.keeps_output) let_go_of(STDOUT_FILENO);
                      let_go_of_activated_sockets();
                      relay.emplace(id);
                      stand_in.prepare(id);
                    }}};

  bool was_asked_to_stop = false;
  for (auto next_second = Clock::now() + kBetweenMoments; !tree.status();) {
    const auto next_signal = relay->pass_on();
    for (const signalfd_siginfo& signal :
         tree.wait(std::min(next_second, next_signal) - Clock::now()).signals) {
      relay->hold(signal);
      const int number = static_cast<int>(signal.ssi_signo);
      was_asked_to_stop = is_stop_request(number) || (was_asked_to_stop && number != SIGCONT);
    }
    // When the program stops, this process stops too, because a shell waits for that. There are two
    // exceptions. If SIGSTOP was sent only to the program, the sender would not continue us. And if the relay
    // holds a SIGCONT, the program is about to continue.
    if (const int signal = stopped_by(tree.program());
        (is_stop_request(signal) || (signal != 0 && was_asked_to_stop)) && !relay->holds(SIGCONT)) {
      take_default_action(signal);
      relay->forget_stop_requests();
    }
    if (Clock::now() < next_second) continue;
    stand_in.each_second();
    next_second = Clock::now() + kBetweenMoments;
  }
  relay.reset();

  const auto deadline = Clock::now() + stand_in.patience_with_orphans;
  while (!tree.alive().ids().empty() && Clock::now() < deadline) tree.wait(deadline - Clock::now());
  tree.wait({});
  return {*tree.status(), tree.alive().states()};
}

std::optional<int> run_beside(StandIn stand_in) {
  const pid_t program = getpid();
  const int handle = adopts_orphans() ? -1 : static_cast<int>(syscall(SYS_pidfd_open, program, 0));
  if (handle < 0) return run_as_parent(std::move(stand_in)).status;
  const Descriptor ending{handle, "pidfd_open"};
  auto [programs_link, link] = Descriptor::socket_pair();

  // The copy is a grandchild, so that the program has no child that it did not start.
  stand_in.program.blocked_signals = block_every_signal();
  if (const pid_t between = checked(fork(), "fork"); between != 0) {
    waitpid(between, nullptr, 0);
    link = {};
    become_when_told(stand_in.program, programs_link);
  }
  if (checked(fork(), "fork") != 0) _exit(0);
  programs_link = {};
  setsid();  // it is no part of the shell's job
  let_go_of_inherited_files();
  // This stays open until we exit, and so until any error has been printed.
  const int until_exit = checked(fcntl(link.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "fcntl");

  stand_in.prepare(program);
  send(until_exit, "!", 1, MSG_NOSIGNAL);
  if (int error = 0; read(until_exit, &error, sizeof error) > 0) cannot_start(stand_in.program, error);
  for (pollfd ended{ending.get(), POLLIN}; poll(&ended, 1, kBetweenMoments.count()) <= 0;)
    stand_in.each_second();
  return std::nullopt;
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // our core would take the place of the program's
  take_default_action(WTERMSIG(wait_status));
  return 128 + WTERMSIG(wait_status);  // a container's first process cannot kill itself
}

}  // namespace impel

#include "workloads/record/recorder.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "workloads/process/child.h"
#include "workloads/record/orphans.h"
#include "workloads/record/spool_folder.h"

namespace impel {
namespace {

constexpr const char* kPreloadLibrary = "libimpel-record.so";
// Long enough for processes that are ending with the program, as after Ctrl-C.
constexpr std::chrono::seconds kPatienceWithOrphans{2};

class BlockedSignals {
 public:
  explicit BlockedSignals(std::initializer_list<int> signals) {
    sigemptyset(&blocked_);
    for (const int signal : signals) sigaddset(&blocked_, signal);
    pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] const sigset_t& blocked() const { return blocked_; }
  [[nodiscard]] const sigset_t& before() const { return before_; }

 private:
  sigset_t blocked_;
  sigset_t before_;
};

Launch launch_of(const RecordRequest& request, const SpoolFolder& spools, const sigset_t& signal_mask) {
  const std::string library = request.library_folder / kPreloadLibrary;
  if (!std::filesystem::exists(library)) throw std::runtime_error{library + " is missing"};
  Launch launch{.command = request.command,
                .variables = {{spool::kFolderVariable, spools.path()}},
                .is_users_program = true,
                .blocked_signals = signal_mask};
  // LD_PRELOAD is split at spaces; LD_LIBRARY_PATH, through which a bare name is found, is not.
  launch.prepend_to_variable("LD_PRELOAD",
                             library.find(' ') == std::string::npos ? library : kPreloadLibrary);
  launch.prepend_to_variable("LD_LIBRARY_PATH", request.library_folder);
  if (request.output_to_stderr) launch.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  return launch;
}

// A signal that would end this process goes to the program instead, so the recording so far is kept.
int run_to_end(const Launch& launch, const Orphans& orphans) {
  const BlockedSignals awaited{SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  Child program{launch};
  while (!program.poll()) {
    siginfo_t info;
    const int signal = sigwaitinfo(&awaited.blocked(), &info);
    if (signal == SIGCHLD) orphans.reap(program.id());
    // One from the terminal has reached the program already.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(program.id(), signal);
  }
  for (const timespec now{}; sigtimedwait(&awaited.blocked(), nullptr, &now) > 0;) {
  }
  const int status = program.wait();
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

RecordOutcome record_program(const RecordRequest& request) {
  const BlockedSignals until_the_folder_is_removed{SIGQUIT};
  const SpoolFolder spools{request.max_sends};
  ++spools.ledger().program(request.command.front()).unrecorded;

  const Orphans orphans;
  const int exit_code = run_to_end(launch_of(request, spools, until_the_folder_is_removed.before()), orphans);
  const std::vector<std::string> running = orphans.wait(kPatienceWithOrphans);
  Recording recording = read_spools(spools, request.max_sends, request.description, request.progress);
  for (const std::string& process : running) {
    recording.gaps.push_back(fmt::format("the rest of {}, which outlived the program", process));
  }
  return {exit_code, std::move(recording)};
}

}  // namespace impel

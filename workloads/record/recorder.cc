#include "workloads/record/recorder.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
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

void prepend_to_variable(const char* name, const std::string& entry) {
  const char* old = std::getenv(name);
  setenv(name, (old == nullptr || *old == '\0' ? entry : entry + ':' + old).c_str(), 1);
}

void prepare_environment(const RecordRequest& request, const SpoolFolder& spools) {
  const std::string library = request.library_folder / kPreloadLibrary;
  if (!std::filesystem::exists(library)) throw std::runtime_error{library + " is missing"};
  // LD_PRELOAD is split at spaces; LD_LIBRARY_PATH, through which a bare name is found, is not.
  prepend_to_variable("LD_PRELOAD", library.find(' ') == std::string::npos ? library : kPreloadLibrary);
  prepend_to_variable("LD_LIBRARY_PATH", request.library_folder);
  setenv(spool::kFolderVariable, spools.path().c_str(), 1);
}

pid_t start(const RecordRequest& request, const sigset_t& signal_mask) {
  std::vector<char*> arguments;
  arguments.reserve(request.command.size() + 1);
  for (const auto& word : request.command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (request.output_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signal_mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t program = 0;
  const int error = posix_spawnp(&program, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw InputError{fmt::format("cannot run {}: {}", in_quotes(request.command[0]), std::strerror(error))};
  }
  return program;
}

// A signal that would end this process goes to the program instead, so the recording so far is kept.
int run_to_end(const RecordRequest& request, const sigset_t& signal_mask, const Orphans& orphans) {
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, there would be no status to wait for.
  const BlockedSignals awaited{SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  const pid_t program = start(request, signal_mask);
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t info;
    const int signal = sigwaitinfo(&awaited.blocked(), &info);
    if (signal == SIGCHLD) orphans.reap(program);
    // One from the terminal has reached the program already.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(program, signal);
  }
  for (const timespec now{}; sigtimedwait(&awaited.blocked(), nullptr, &now) > 0;) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

RecordOutcome record_program(const RecordRequest& request) {
  const BlockedSignals until_the_folder_is_removed{SIGQUIT};
  const SpoolFolder spools{request.max_sends};
  prepare_environment(request, spools);
  ++spools.ledger().program(request.command.front()).unrecorded;

  const Orphans orphans;
  const int exit_code = run_to_end(request, until_the_folder_is_removed.before(), orphans);
  const std::vector<std::string> running = orphans.wait(kPatienceWithOrphans);
  Recording recording = read_spools(spools, request.max_sends, request.description, request.progress);
  for (const std::string& process : running) {
    recording.gaps.push_back(fmt::format("the rest of {}, which outlived the program", process));
  }
  return {exit_code, std::move(recording)};
}

}  // namespace impel

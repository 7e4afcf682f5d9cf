#include "workloads/record/recorder.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/record/spool.h"

namespace impel {
namespace {

constexpr const char* kPreloadLibrary = "libimpel-record.so";

class SpoolFolder {
 public:
  SpoolFolder()
      : path_{std::filesystem::absolute(std::filesystem::temp_directory_path() / "impel-record-XXXXXX")} {
    if (mkdtemp(path_.data()) == nullptr) {
      throw InputError{fmt::format("cannot make {}: {}; set TMPDIR", path_, std::strerror(errno))};
    }
  }
  SpoolFolder(const SpoolFolder&) = delete;
  SpoolFolder& operator=(const SpoolFolder&) = delete;
  ~SpoolFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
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
  setenv(spool::kLimitVariable, std::to_string(request.max_sends).c_str(), 1);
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
int run_to_end(const RecordRequest& request) {
  sigset_t awaited;
  sigset_t usual;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, there would be no status to wait for.
  pthread_sigmask(SIG_BLOCK, &awaited, &usual);

  const pid_t program = start(request, usual);
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t info;
    const int signal = sigwaitinfo(&awaited, &info);
    // One from the terminal has reached the program already.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(program, signal);
  }
  for (const timespec now{}; sigtimedwait(&awaited, nullptr, &now) > 0;) {
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

RecordOutcome record_program(const RecordRequest& request) {
  const SpoolFolder spools;
  prepare_environment(request, spools);
  const int exit_code = run_to_end(request);
  return {exit_code, read_spools(spools.path(), request.max_sends, request.description)};
}

}  // namespace impel

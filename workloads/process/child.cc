#include "workloads/process/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <cstring>
#include <sstream>
#include <system_error>
#include <tuple>

#include "runtime/shared/sends_layout.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Launch& launch) {
  std::vector<std::string> all;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name{*variable, strchrnul(*variable, '=')};
    if (!launch.variables.contains(name) && !launch.unset.contains(name) && name != "IMPEL_TOKEN")
      all.emplace_back(*variable);
  }
  for (const auto& [name, value] : launch.variables) all.push_back(name + "=" + value);
  return all;
}

const std::string& file_of(const Launch& launch) {
  return launch.file.empty() ? launch.command.front() : launch.file;
}

constexpr std::size_t kRoomForAnId = 10;

// A service manager sets variables such as LISTEN_PID to the process that its sockets or its watchdog are
// for. In each one that names this process, this makes room for the child's id, and returns pointers to those
// places.
std::vector<char*> places_of_own_id(std::vector<std::string>& environment) {
  // LISTEN_PIDFDID also identifies this process, but cannot be transferred to the child. Services work
  // without it.
  std::erase_if(environment, [](const std::string& each) { return each.starts_with("LISTEN_PIDFDID="); });
  std::vector<char*> places;
  for (std::string& variable : environment) {
    for (const std::string_view name : {"LISTEN_PID=", "WATCHDOG_PID=", "SYSTEMD_EXEC_PID="}) {
      if (variable != fmt::format("{}{}", name, getpid())) continue;
      variable.replace(name.size(), variable.npos, kRoomForAnId, '\0');
      places.push_back(&variable[name.size()]);
    }
  }
  return places;
}

// Runs in a forked child. Waits for a byte at `gate`, and writes errno to `failure` if the command cannot
// start.
[[noreturn]] void start_when_told(const Launch& launch, char** arguments, char** variables, int gate,
                                  int failure) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char byte = 0; TEMP_FAILURE_RETRY(read(gate, &byte, 1)) == 1) {
    for (const auto& [theirs, ours] : launch.descriptors) dup2(ours, theirs);
    sigprocmask(SIG_SETMASK, &launch.blocked_signals, nullptr);
    execvpe(file_of(launch).c_str(), arguments, variables);
    std::ignore = write(failure, &errno, sizeof errno);
  }
  _exit(127);
}

}  // namespace

void cannot_start(const Launch& launch, int error) {
  if (!launch.is_users_program)
    throw std::system_error{error, std::generic_category(), "cannot start " + file_of(launch)};
  const std::string& name = launch.command.front();
  const char* why = error == ENOENT && find_program(name)
                        ? "its interpreter, named by its #! line or its ELF header, does not exist"
                        : std::strerror(error);
  throw InputError{fmt::format("cannot run {}: {}", in_quotes(name), why)};
}

bool is_runtime_library(const std::filesystem::path& library) {
  const std::string name = library.filename();
  return name.starts_with("libobjc.so") || name.starts_with("libimpel.so");
}

void Launch::forget_inherited_runtime() {
  for (const char* name : {shared::kFileVariable, shared::kSendsVariable, "IMPEL_STATISTICS"}) {
    if (std::getenv(name) != nullptr) variables[name] = "";
  }
  const char* inherited = std::getenv("LD_PRELOAD");
  if (inherited == nullptr) return;
  std::vector<std::string> libraries;
  boost::split(libraries, std::string{inherited}, boost::is_any_of(": "));
  std::erase_if(libraries, is_runtime_library);
  variables["LD_PRELOAD"] = fmt::format("{}", fmt::join(libraries, ":"));
}

void Launch::prepend_to_variable(const std::string& name, const std::string& entry) {
  const char* old = variables.contains(name) ? variables[name].c_str() : std::getenv(name.c_str());
  variables[name] = old == nullptr || *old == '\0' ? entry : entry + ':' + old;
}

Child::Child(const Launch& launch) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Duplicating a descriptor onto itself clears close-on-exec, so the child keeps the placeholders that
  // reserve_standard_streams() opened.
  for (int stream = 0; !launch.is_users_program && stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) == FD_CLOEXEC) posix_spawn_file_actions_adddup2(&actions, stream, stream);
  }
  int first_free = STDERR_FILENO + 1;
  for (const auto& [theirs, ours] : launch.descriptors) {
    posix_spawn_file_actions_adddup2(&actions, ours, theirs);
    first_free = std::max(first_free, theirs + 1);
  }
  if (!launch.is_users_program) posix_spawn_file_actions_addclosefrom_np(&actions, first_free);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &launch.blocked_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
                                            (launch.own_session ? POSIX_SPAWN_SETSID : 0) |
                                            (launch.is_users_program ? 0 : POSIX_SPAWN_SETSIGDEF));

  std::signal(SIGCHLD, SIG_DFL);  // If it was inherited as ignored, there would be no status to wait for.
  const int error =
      posix_spawnp(&id_, file_of(launch).c_str(), &actions, &attributes, pointers_to(launch.command).data(),
                   pointers_to(environment_of(launch)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(launch, error);
}

Child::Child(const Launch& launch, const std::function<void(pid_t)>& prepare) {
  std::vector<std::string> environment = environment_of(launch);
  const std::vector<char*> ids = places_of_own_id(environment);
  std::vector<char*> arguments = pointers_to(launch.command), variables = pointers_to(environment);
  auto [gate, opener] = Descriptor::pipe();
  auto [failure, failure_writer] = Descriptor::pipe();
  id_ = checked(fork(), "fork");
  if (id_ == 0) {
    opener = {};
    for (char* place : ids) std::to_chars(place, place + kRoomForAnId, getpid());
    start_when_told(launch, arguments.data(), variables.data(), gate.get(), failure_writer.get());
  }
  failure_writer = {};
  std::signal(SIGCHLD, SIG_DFL);
  try {
    prepare(id_);
    opener.write("1");
    if (int error = 0; TEMP_FAILURE_RETRY(read(failure.get(), &error, sizeof error)) > 0)
      cannot_start(launch, error);
  } catch (...) {
    kill();
    throw;
  }
}

std::optional<int> Child::poll() {
  if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_;
}

int Child::wait() {
  if (!status_) TEMP_FAILURE_RETRY(waitpid(id_, &status_.emplace(), 0));
  return *status_;
}

int Child::kill() {
  if (!status_) ::kill(id_, SIGKILL);
  return wait();
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders{name.find('/') != name.npos ? ":" : path ? path : "/bin:/usr/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto file = std::filesystem::path{folder} / name;
    if (std::error_code error; is_regular_file(file, error) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::pair<int, std::string> output_of(Launch launch) {
  const Descriptor output = Descriptor::memory_file();
  launch.descriptors[STDOUT_FILENO] = output.get();
  const int status = Child{launch}.wait();
  return {status, whole_content(output.get())};
}

int become(const Launch& launch) {
  const std::vector<std::string> environment = environment_of(launch);
  sigprocmask(SIG_SETMASK, &launch.blocked_signals, nullptr);
  execvpe(file_of(launch).c_str(), pointers_to(launch.command).data(), pointers_to(environment).data());
  return errno;
}

std::string describe_wait_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit code {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{} ({})", name, sigdescr_np(signal)) : fmt::format("signal {}", signal);
}

}  // namespace impel

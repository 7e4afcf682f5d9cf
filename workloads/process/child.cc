#include "workloads/process/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <sstream>
#include <system_error>
#include <tuple>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr int kLowestOwnDescriptor = 10;

[[noreturn]] void fail(const std::string& what, int error = errno) {
  throw std::system_error{error, std::generic_category(), what};
}

[[noreturn]] void cannot_start(const Launch& launch, int error) {
  if (!launch.is_users_program) fail("cannot start " + launch.command.front(), error);
  throw InputError{fmt::format("cannot run {}: {}", in_quotes(launch.command.front()), std::strerror(error))};
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Launch& launch) {
  std::vector<std::string> all;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!launch.variables.contains({*variable, strchrnul(*variable, '=')})) all.emplace_back(*variable);
  }
  for (const auto& [name, value] : launch.variables) all.push_back(name + "=" + value);
  return all;
}

// Runs in a forked child. Waits for a byte at `gate`, and writes errno to `failure` if the command cannot
// start.
[[noreturn]] void start_when_told(const Launch& launch, char** arguments, char** variables, int gate,
                                  int failure) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char byte = 0; TEMP_FAILURE_RETRY(read(gate, &byte, 1)) == 1) {
    for (const auto& [theirs, ours] : launch.descriptors) dup2(ours, theirs);
    sigprocmask(SIG_SETMASK, &launch.blocked_signals, nullptr);
    execvpe(arguments[0], arguments, variables);
    std::ignore = write(failure, &errno, sizeof errno);
  }
  _exit(127);
}

}  // namespace

Descriptor::Descriptor(int opened, const char* call) {
  if (opened < 0) fail(call);
  number_ = fcntl(opened, F_DUPFD_CLOEXEC, kLowestOwnDescriptor);
  const int error = errno;
  close(opened);
  if (number_ < 0) fail(call, error);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> Descriptor::pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("pipe");
  return {Descriptor{ends[0], "pipe"}, Descriptor{ends[1], "pipe"}};
}

Descriptor Descriptor::memory_file() { return {memfd_create("impel", MFD_CLOEXEC), "memfd_create"}; }

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (written < 0) fail("cannot write to a child");
    bytes.remove_prefix(written);
  }
}

std::string whole_content(int file) {
  std::string bytes(std::max<off_t>(lseek(file, 0, SEEK_END), 0), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(file, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count <= 0) fail("cannot read a file shared with another process");
    done += count;
  }
  return bytes;
}

void Launch::prepend_to_variable(const std::string& name, const std::string& entry) {
  const char* old = variables.contains(name) ? variables[name].c_str() : std::getenv(name.c_str());
  variables[name] = old == nullptr || *old == '\0' ? entry : entry + ':' + old;
}

Child::Child(const Launch& launch) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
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
      posix_spawnp(&id_, launch.command.front().c_str(), &actions, &attributes,
                   pointers_to(launch.command).data(), pointers_to(environment_of(launch)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(launch, error);
}

Child::Child(const Launch& launch, const std::function<void(pid_t)>& prepare) {
  const std::vector<std::string> environment = environment_of(launch);
  std::vector<char*> arguments = pointers_to(launch.command), variables = pointers_to(environment);
  auto [gate, opener] = Descriptor::pipe();
  auto [failure, failure_writer] = Descriptor::pipe();
  id_ = fork();
  if (id_ < 0) fail("fork");
  if (id_ == 0) {
    opener = {};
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

void become(const Launch& launch) {
  execvpe(launch.command.front().c_str(), pointers_to(launch.command).data(),
          pointers_to(environment_of(launch)).data());
  cannot_start(launch, errno);
}

std::string describe_wait_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit code {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{} ({})", name, sigdescr_np(signal)) : fmt::format("signal {}", signal);
}

}  // namespace impel

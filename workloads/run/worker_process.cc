#include "workloads/run/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "workloads/run/job.h"

namespace impel {
namespace {

[[noreturn]] void fail(const std::string& what, int error = errno) {
  throw std::system_error{error, std::generic_category(), what};
}

void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()));
    if (written < 0) fail("cannot write a worker's job");
    bytes.remove_prefix(written);
  }
}

pid_t spawn(int stop, int job, int answers) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, stop, kStopDescriptor);
  // Whatever a runtime prints must not get into a result on standard output.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, job, kJobDescriptor);
  posix_spawn_file_actions_adddup2(&actions, answers, kAnswerDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, kAnswerDescriptor + 1);

  // In a session of its own, the worker hears of Ctrl-C from us, and can still hand in its result. Where the
  // kernel shares the processors out by session, its threads cannot starve ours either.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::string program = installation_prefix() / "libexec/impel/impel-worker";
  std::string parent = std::to_string(getpid());
  char* arguments[] = {program.data(), parent.data(), nullptr};
  pid_t id = 0;
  const int error = posix_spawn(&id, program.c_str(), &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start " + program, error);
  return id;
}

}  // namespace

WorkerProcess::Descriptor::Descriptor(int opened, const char* call) {
  if (opened < 0) fail(call);
  number_ = fcntl(opened, F_DUPFD_CLOEXEC, kAnswerDescriptor + 1);
  const int error = errno;
  close(opened);
  if (number_ < 0) fail(call, error);
}

WorkerProcess::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void WorkerProcess::open_pipe(Descriptor& read_end, Descriptor& write_end) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("pipe");
  read_end = {ends[0], "pipe"};
  write_end = {ends[1], "pipe"};
}

WorkerProcess::WorkerProcess(std::string_view job_line, std::string_view content) {
  const Descriptor job{memfd_create("impel-job", MFD_CLOEXEC), "memfd_create"};
  write_all(job.get(), job_line);
  write_all(job.get(), content);
  Descriptor their_stop, their_answers;
  open_pipe(their_stop, stop_);
  open_pipe(answers_, their_answers);
  id_ = spawn(their_stop.get(), job.get(), their_answers.get());
}

WorkerProcess::~WorkerProcess() {
  if (wait_status_) return;
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

std::optional<std::string> WorkerProcess::read_line(std::chrono::milliseconds patience) {
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    pollfd ready{answers_.get(), POLLIN};
    if (wait_status_ || TEMP_FAILURE_RETRY(poll(&ready, 1, static_cast<int>(patience.count()))) <= 0)
      return std::nullopt;
    char bytes[16 << 10];
    const ssize_t count = TEMP_FAILURE_RETRY(read(answers_.get(), bytes, sizeof bytes));
    if (count <= 0) {
      // The pipe closes as the worker exits, by when its status is settled. The signal ends one that closed
      // it and went on.
      kill(id_, SIGKILL);
      int status = 0;
      TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
      wait_status_ = status;
      return std::nullopt;
    }
    unread_.append(bytes, count);
    end = unread_.find('\n', unread_.size() - count);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace impel

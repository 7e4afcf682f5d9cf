// Wrappers for the C library's functions that start a program. Each records the program as unseen, and this
// library clears that record when it is loaded into the program. The records that remain are the programs
// that ran without it. The wrappers may run in the child of a vfork, so they allocate nothing. Every variant
// is wrapped, because the C library's calls to its own functions cannot be interposed.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "workloads/program/starts/arrival.h"

namespace {

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

struct CLibrary {
  decltype(::execve)* execve = next<decltype(::execve)>("execve");
  decltype(::execvpe)* execvpe = next<decltype(::execvpe)>("execvpe");
  decltype(::fexecve)* fexecve = next<decltype(::fexecve)>("fexecve");
  using ExecAt = int(int, const char*, char* const*, char* const*, int);
  ExecAt* execveat = next<ExecAt>("execveat");
  decltype(::posix_spawn)* posix_spawn = next<decltype(::posix_spawn)>("posix_spawn");
  decltype(::posix_spawnp)* posix_spawnp = next<decltype(::posix_spawnp)>("posix_spawnp");
  decltype(::system)* system = next<decltype(::system)>("system");
  decltype(::popen)* popen = next<decltype(::popen)>("popen");
};

const CLibrary& c_library() {
  static const CLibrary functions;
  return functions;
}

// Now, because dlsym is not safe between fork and exec.
[[gnu::constructor]] void find_c_library() { c_library(); }

// Records a program as unseen. The destructor removes the record unless `started()` was called. A successful
// exec never reaches the destructor.
class Start {
 public:
  explicit Start(const char* path) {
    if (impel::sends_of_this_run() == nullptr || path == nullptr) return;
    entry_ = &impel::sends_of_this_run()->program(path);
    ++entry_->unseen;
  }
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;
  ~Start() {
    if (entry_ != nullptr) --entry_->unseen;
  }

  void started() { entry_ = nullptr; }

 private:
  impel::shared::StartedProgram* entry_ = nullptr;
};

// A program that is started from a descriptor knows itself as /dev/fd/NUMBER.
std::array<char, 16> name_of_descriptor(int descriptor) {
  std::array<char, 16> name{};
  std::to_chars(name.data(), name.data() + name.size() - 1, descriptor);
  return name;
}

// For the execl family: gathers the arguments, and the environment if one follows them.
int exec_list(decltype(::execve)* exec, const char* path, const char* first, va_list rest,
              bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);

  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) arguments[index] = va_arg(rest, char*);
  const Start start{path};
  return exec(path, arguments, has_environment ? va_arg(rest, char* const*) : environ);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, char* const arguments[], char* const environment[]) noexcept {
  const Start start{path};
  return c_library().execve(path, arguments, environment);
}

int execvpe(const char* file, char* const arguments[], char* const environment[]) noexcept {
  const Start start{file};
  return c_library().execvpe(file, arguments, environment);
}

int execv(const char* path, char* const arguments[]) noexcept {
  const Start start{path};
  return c_library().execve(path, arguments, environ);
}

int execvp(const char* file, char* const arguments[]) noexcept {
  const Start start{file};
  return c_library().execvpe(file, arguments, environ);
}

int fexecve(int descriptor, char* const arguments[], char* const environment[]) noexcept {
  const Start start{name_of_descriptor(descriptor).data()};
  return c_library().fexecve(descriptor, arguments, environment);
}

int execveat(int folder, const char* path, char* const arguments[], char* const environment[],
             int flags) noexcept {
  const Start start{*path == '\0' ? name_of_descriptor(folder).data() : path};
  return c_library().execveat(folder, path, arguments, environment, flags);
}

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(c_library().execve, path, first, rest, false);
  va_end(rest);
  return result;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(c_library().execve, path, first, rest, true);
  va_end(rest);
  return result;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(c_library().execvpe, file, first, rest, false);
  va_end(rest);
  return result;
}

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const arguments[], char* const environment[]) {
  Start start{path};
  const int error = c_library().posix_spawn(child, path, actions, attributes, arguments, environment);
  if (error == 0) start.started();
  return error;
}

int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const arguments[], char* const environment[]) {
  Start start{file};
  const int error = c_library().posix_spawnp(child, file, actions, attributes, arguments, environment);
  if (error == 0) start.started();
  return error;
}

int system(const char* command) {
  Start start{"sh"};
  const int status = c_library().system(command);
  if (status != -1) start.started();
  return status;
}

FILE* popen(const char* command, const char* mode) {
  Start start{"sh"};
  FILE* stream = c_library().popen(command, mode);
  if (stream != nullptr) start.started();
  return stream;
}

}  // extern "C"
#pragma GCC visibility pop

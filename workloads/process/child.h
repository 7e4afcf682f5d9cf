// Starting, watching and ending a child process. Nothing else in the impel program starts one.
// A failure of the system throws std::system_error, and a user's program that cannot be started, InputError.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/base/descriptor.h"

namespace impel {

struct Launch {
  std::vector<std::string> command;              // a first word without a slash is looked for in PATH
  std::map<std::string, std::string> variables;  // added to our environment
  std::map<int, int> descriptors;  // for each of the child's numbers, the file of ours that it gets
  std::set<std::string> unset;     // taken out of our environment, as IMPEL_TOKEN always is
  std::string file;                // to run, if the command's first word is only a name for it
  // A user's program inherits our other descriptors and ignored signals, as it would from a shell. Impel's
  // own helper programs inherit neither.
  bool is_users_program = false;
  bool own_session = false;
  sigset_t blocked_signals{};

  // Puts `entry` at the front of a variable that is a list with colons, such as LD_LIBRARY_PATH.
  void prepend_to_variable(const std::string& name, const std::string& entry);
  // For a child whose runtime is being measured: our own environment must not preload another, or make it
  // count.
  void forget_inherited_runtime();
};

// By its file's name, whether it is an Objective-C runtime.
[[nodiscard]] bool is_runtime_library(const std::filesystem::path& library);

class Child {
 public:
  explicit Child(const Launch& launch);
  // Starts a user's program that this process stands in for. The child is killed if this process is, and it
  // takes over whatever a service manager has granted to our process id. `prepare` is called with the child's
  // id before the command starts. The child inherits nothing that `prepare` opens or changes.
  Child(const Launch& launch, const std::function<void(pid_t)>& prepare);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  [[nodiscard]] pid_t id() const { return id_; }
  // These give what waitpid() said. poll() gives nothing while the child runs, and kill() ends it first.
  std::optional<int> poll();
  int wait();
  int kill();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

// The file that running `name` would run, if there is one.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name);

// Runs a child to its end. Gives its wait status and its standard output.
[[nodiscard]] std::pair<int, std::string> output_of(Launch launch);

// Replaces this process with the command, using the launch's variables and blocked signals. Returns errno on
// failure.
[[nodiscard]] int become(const Launch& launch);
[[noreturn]] void cannot_start(const Launch& launch, int error);

// "SIGSEGV (Segmentation fault)" or "exit code 2".
[[nodiscard]] std::string describe_wait_status(int status);

}  // namespace impel

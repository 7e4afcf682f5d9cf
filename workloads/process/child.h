// Starting, watching and ending a child process. Nothing else in the impel program starts one.
// A failure of the system throws std::system_error, and a user's program that cannot be started, InputError.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace impel {

// An open file. It is closed on exec, and its number is clear of those that a Launch gives a child.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  // The end to read, and the end to write.
  [[nodiscard]] static std::pair<Descriptor, Descriptor> pipe();
  [[nodiscard]] static Descriptor memory_file();

  [[nodiscard]] int get() const { return number_; }
  void write(std::string_view bytes) const;

 private:
  Descriptor(int opened, const char* call);

  int number_ = -1;
};

// All of an open file, wherever its position is.
[[nodiscard]] std::string whole_content(int file);

struct Launch {
  std::vector<std::string> command;              // a first word without a slash is looked for in PATH
  std::map<std::string, std::string> variables;  // added to our environment
  std::map<int, int> descriptors;  // for each of the child's numbers, the file of ours that it gets
  // A user's program inherits our other descriptors and ignored signals, as from a shell. Ours start clean.
  bool is_users_program = false;
  bool own_session = false;
  sigset_t blocked_signals{};

  // Puts `entry` at the front of a variable that is a list with colons, such as LD_LIBRARY_PATH.
  void prepend_to_variable(const std::string& name, const std::string& entry);
};

class Child {
 public:
  explicit Child(const Launch& launch);
  // For a user's program that this process stands in for: it is killed if this process is. `prepare` gets the
  // child's id before the command starts, and the child inherits nothing that it opens or changes.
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

// Turns this process into the command, with its variables.
[[noreturn]] void become(const Launch& launch);

// "SIGSEGV (Segmentation fault)" or "exit code 2".
[[nodiscard]] std::string describe_wait_status(int status);

}  // namespace impel

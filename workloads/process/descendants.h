// The processes below this one, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace impel {

// A snapshot of one process, which may be a zombie.
struct ProcessState {
  pid_t id = 0;
  std::uint64_t started = 0;  // tells it from a later process with the same id
  std::string name;
  double own_cpu_seconds = 0;
  double waited_cpu_seconds = 0;  // of the children that it has waited for
  bool ignores_children = false;  // the kernel then discards each one's usage as it ends

  // Nothing for a process that has gone, or for a thread other than its first.
  [[nodiscard]] static std::optional<ProcessState> of(pid_t id);
};

// A snapshot of this process's descendants.
class Descendants {
 public:
  // Leaves out these children, and all that is below them.
  explicit Descendants(std::span<const pid_t> strangers = {});

  [[nodiscard]] const std::vector<pid_t>& ids() const { return processes_; }
  [[nodiscard]] std::vector<ProcessState> states() const;
  [[nodiscard]] unsigned runnable_threads() const;
  [[nodiscard]] std::uint64_t most_resident_bytes() const;
  void signal(int number) const;

 private:
  std::vector<pid_t> processes_;
  std::vector<std::string> threads_;  // their folders in /proc
};

}  // namespace impel

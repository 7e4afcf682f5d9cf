// What all the processes of a program have used.
#pragma once

#include <sys/resource.h>

#include <map>

#include "workloads/process/descendants.h"

namespace impel::launcher {

// The kernel adds a process's usage to its parent's only if the parent waits for it. So besides the kernel's
// total for our children, this class keeps the last usage that it saw for each process.
class Usage {
 public:
  void note(const ProcessState& process);
  void note_end(pid_t process, const rusage& its_usage);

  // Of the processes that we have collected, and of all that those waited for.
  [[nodiscard]] static double collected_cpu_seconds();

  // These are for when every process has ended.
  [[nodiscard]] double cpu_seconds() const;
  [[nodiscard]] std::uint64_t peak_bytes() const;
  // Whether the kernel's total may lack some processes.
  [[nodiscard]] bool has_unwaited() const;

 private:
  std::map<std::pair<pid_t, std::uint64_t>, double> seen_cpu_seconds_;  // by id and start
  double all_seen_seconds_ = 0;
  std::uint64_t ended_peak_bytes_ = 0, seen_peak_bytes_ = 0;
  bool some_ignore_children_ = false;
};

}  // namespace impel::launcher

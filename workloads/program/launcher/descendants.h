// The processes below this one. It must be a subreaper, so that none can leave by outliving its parent.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace impel::launcher {

// Those that are alive at one moment.
class Descendants {
 public:
  Descendants();

  [[nodiscard]] unsigned runnable_threads() const;
  // Theirs, and that of the children that they have waited for.
  [[nodiscard]] double cpu_seconds() const;
  [[nodiscard]] std::uint64_t most_resident_bytes() const;
  [[nodiscard]] std::string first_name() const;
  void signal(int number) const;

 private:
  std::vector<pid_t> processes_;
  std::vector<std::string> threads_;  // their folders in /proc
};

}  // namespace impel::launcher

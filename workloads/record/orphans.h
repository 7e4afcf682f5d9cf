#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace impel {

// While this exists, a descendant whose parent ends becomes this process's child. So whatever a program has
// left running, as a daemon or in the background, can be found after the program has ended.
class Orphans {
 public:
  Orphans();
  Orphans(const Orphans&) = delete;
  Orphans& operator=(const Orphans&) = delete;
  ~Orphans();

  // Collects those that have ended, as init would. The status of `program` is left for its own waiter.
  void reap(pid_t program) const;

  // Waits for all of them to end, and describes those that are running when the patience is spent.
  [[nodiscard]] std::vector<std::string> wait(std::chrono::milliseconds patience) const;

 private:
  // A shell hands on children, as for `2> >(tee log)`. They are none of the program's.
  std::map<pid_t, std::string> inherited_;
};

}  // namespace impel

// The worker's end of the scoreboard. Any thread may end the turn, and only the first one's report is kept.
#pragma once

#include <string_view>

#include "workloads/stress/scoreboard.h"

namespace impel {

// Also ties this process's life to its supervisor's. False if no supervisor started it.
[[nodiscard]] bool open_scoreboard();
Scoreboard& scoreboard();

// Leaves without unwinding, since other threads are still inside the runtime.
[[noreturn]] void end_turn(Scoreboard::Ending ending, std::string_view subject,
                           std::string_view expected = "", std::string_view seen = "");

[[noreturn]] inline void violation(std::string_view subject, std::string_view expected,
                                   std::string_view seen) {
  end_turn(Scoreboard::Ending::violated, subject, expected, seen);
}

// For a scenario that the runtime may lack the means for.
inline void require(bool present, std::string_view otherwise) {
  if (!present) end_turn(Scoreboard::Ending::unsupported, otherwise);
}

// For a failure of the system, such as running out of processes.
[[noreturn]] void cannot_go_on(std::string_view why);

// While it exists, one thread counts as running in a role. The report of a hang or crash lists the running
// roles.
class Running {
 public:
  explicit Running(Scoreboard::Role& role) : role_{role} {
    role.running.fetch_add(1, std::memory_order_relaxed);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { role_.running.fetch_sub(1, std::memory_order_relaxed); }

 private:
  Scoreboard::Role& role_;
};

// On the main thread only.
Scoreboard::Role& role_named(std::string_view name);

}  // namespace impel

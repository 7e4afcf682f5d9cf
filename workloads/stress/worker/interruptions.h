// Timer signals for one thread. They land on any instruction, and some handlers sleep, so they hold open the
// race windows of a runtime that was not built with pauses, even on one core.
#pragma once

#include <ctime>

#include "workloads/input/duration.h"

namespace impel {

class Interruptions {
 public:
  // Of the calling thread, while this lives. An interval of zero means none; it must be under a second.
  explicit Interruptions(Duration interval);
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  // Call once, first.
  static void install_handler();

 private:
  timer_t timer_{};
};

}  // namespace impel

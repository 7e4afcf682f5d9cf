// Timer signals for one thread. They land on any instruction, and some handlers sleep, so they hold open the
// race windows of a runtime that was not built with pauses, even on one core.
#pragma once

#include <ctime>
#include <functional>

#include "workloads/input/duration.h"

namespace impel {

class Interruptions {
 public:
  // Interrupts the calling thread while this object exists. The interval must be under a second, and zero
  // means never. If there is an `action`, the handler calls it instead of sleeping. The action must outlive
  // the thread.
  Interruptions(Duration interval, const std::function<void()>& action);
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  // Call once, first.
  static void install_handler();

 private:
  timer_t timer_{};
};

}  // namespace impel

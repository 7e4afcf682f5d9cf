// A recursive lock for any address, which exists only while it is held. User code may run inside one, so they
// are outside the ranks of base/locks.h, and no ranked lock may be held when one is entered.
#pragma once

#include <cstdint>

namespace impel {

void enter_monitor(const void* key);

// False if this thread does not hold it.
bool exit_monitor(const void* key);

// In a forked child: lets go of the monitors that other threads held.
void abandon_other_threads_monitors();

// An object has a monitor for each purpose, keyed by the bytes of its first word. @synchronized has byte 0.
enum class MonitorUse : uintptr_t { kInitialize = 1, kWeakLoad = 2, kHiddenClass = 3, kCxxProperty = 4 };

class [[nodiscard]] MonitorGuard {
 public:
  MonitorGuard(const void* object, MonitorUse use)
      : key_(static_cast<const char*>(object) + static_cast<uintptr_t>(use)) {
    enter_monitor(key_);
  }
  ~MonitorGuard() { exit_monitor(key_); }
  MonitorGuard(const MonitorGuard&) = delete;
  MonitorGuard& operator=(const MonitorGuard&) = delete;

 private:
  const void* key_;
};

}  // namespace impel

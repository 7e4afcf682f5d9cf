// A recursive lock for any address, which exists only while it is held. User code may run inside one, so they
// are outside the ranks of base/locks.h, and no ranked lock may be held when one is entered.
#pragma once

#include <cstdint>

#include "base/sanitizer.h"

namespace impel {

// Returns how many times this thread now holds it.
uint32_t enter_monitor(const void* key);

// False if this thread does not hold it.
bool exit_monitor(const void* key);

// In a forked child: lets go of the monitors that other threads held.
void abandon_other_threads_monitors();

// An object has one monitor for each of these uses. Its key is the object's address plus the use's number,
// and the address itself is the key for @synchronized.
enum class MonitorUse : uintptr_t { kInitialize = 1, kWeakLoad = 2, kHiddenClass = 3, kCxxProperty = 4 };

class [[nodiscard]] MonitorGuard {
 public:
  MonitorGuard(const void* object, MonitorUse use)
      : key_(static_cast<const char*>(object) + static_cast<uintptr_t>(use)), depth_(enter_monitor(key_)) {
    happens_after(key_);
  }
  ~MonitorGuard() {
    happens_before(key_);
    exit_monitor(key_);
  }
  MonitorGuard(const MonitorGuard&) = delete;
  MonitorGuard& operator=(const MonitorGuard&) = delete;

  // Whether this thread held the monitor already.
  [[nodiscard]] bool is_nested() const { return depth_ > 1; }

 private:
  const void* key_;
  uint32_t depth_;
};

}  // namespace impel

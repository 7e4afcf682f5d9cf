// The runtime starts in its library's constructor, unless a call comes first: the constructor of a library
// that was linked without naming the runtime can run earlier. Whatever depends on start-up takes a lock or
// enters a read section, so those two call ensure_started(), and few others need to.
#pragma once

#include <atomic>
#include <cstdint>

namespace impel {

extern __attribute__((visibility("hidden"))) std::atomic<uint32_t> has_started;

// Defined in loader/startup.cc. Returns at once in the thread that is starting the runtime. Others wait for
// it.
__attribute__((cold)) void start_runtime() noexcept;

inline void ensure_started() {
  // Pairs with the store in start_runtime().
  if (has_started.load(std::memory_order_acquire) == 0) [[unlikely]]
    start_runtime();
}

}  // namespace impel

// Sleeping on a word. std::atomic::wait keeps a table of waiters that a forked child would inherit.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace impel {

// An unlock stores and then looks for waiters, with no fence between. So a waiter that is just arriving can
// see the lock still held while the unlock sees no waiter. Such a waiter looks again after this long.
constexpr timespec kMissedWakeTimeout{0, 2'000'000};

// Sleeps if `word` still holds `seen`. May return early; false if it timed out. A send must not disturb its
// caller's errno.
inline bool futex_wait(std::atomic<uint32_t>& word, uint32_t seen, const timespec* timeout = nullptr) {
  const int saved = errno;
  const bool timed_out =
      syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, timeout, nullptr, 0) != 0 && errno == ETIMEDOUT;
  errno = saved;
  return !timed_out;
}

inline void futex_wake(std::atomic<uint32_t>& word, int sleepers) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers, nullptr, nullptr, 0);
}

}  // namespace impel

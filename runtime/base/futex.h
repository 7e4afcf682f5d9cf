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

// Sleeps if `word` still holds `seen`. May return early. A send must not disturb its caller's errno.
inline void futex_wait(std::atomic<uint32_t>& word, uint32_t seen, const timespec* timeout = nullptr) {
  const int saved = errno;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, timeout, nullptr, 0);
  errno = saved;
}

inline void futex_wake(std::atomic<uint32_t>& word, int sleepers) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers, nullptr, nullptr, 0);
}

}  // namespace impel

// Sleeping on a word. std::atomic::wait keeps a table of waiters that a forked child would inherit.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "base/saved_errno.h"

namespace impel {

// Sleeps if `word` still holds `seen`. May return early.
inline void futex_wait(std::atomic<uint32_t>& word, uint32_t seen) {
  const SavedErrno saved;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0);
}

inline void futex_wake(std::atomic<uint32_t>& word, int sleepers) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers, nullptr, nullptr, 0);
}

}  // namespace impel

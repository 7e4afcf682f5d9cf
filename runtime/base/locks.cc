#include "base/locks.h"

#include "base/fatal.h"
#include "base/futex.h"

namespace impel {
namespace {

// Critical sections are tens of nanoseconds long, so the holder is usually done before a sleep could begin.
constexpr int kSpins = 100;

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("isb");
#endif
}

#ifdef IMPEL_CHECKED
// One bit for each lock that this thread holds.
thread_local std::array<uint64_t, (first_lock_of(Rank::kCount) + 63) / 64> held;
#endif

}  // namespace

constinit std::array<Lock, first_lock_of(Rank::kCount)> all_locks;

void Lock::wait() {
  for (int spin = 0; spin < kSpins; ++spin) {
    relax();
    if (held_.load(std::memory_order_relaxed) == 0 && take()) return;
  }
  // An unlock can miss the flag only just after it is set, so only the thread that set it sleeps with a
  // timeout, and only once. The flag is left set on the way out, in case others are still asleep.
  for (bool may_be_missed = false;;) {
    may_be_missed |= awaited_.exchange(1) == 0;
    if (take()) return;
    if (!futex_wait(awaited_, 1, may_be_missed ? &kMissedWakeTimeout : nullptr)) may_be_missed = false;
  }
}

void Lock::wake() {
  if (awaited_.exchange(0) != 0) futex_wake(awaited_, 1);
}

#ifdef IMPEL_CHECKED
void Lock::note_locking() const {
  const size_t index = this - all_locks.data();
  uint64_t later = held[index / 64] >> (index % 64);
  for (size_t word = index / 64 + 1; word < held.size(); ++word) later |= held[word];
  if (later != 0) fatal("lock %zu was taken out of order", index);
  held[index / 64] |= uint64_t{1} << (index % 64);
}

void Lock::note_unlocking() const {
  const size_t index = this - all_locks.data();
  held[index / 64] &= ~(uint64_t{1} << (index % 64));
}
#else
void Lock::tell_checker(bool locking) const noexcept {
  checker::ignore_accesses(locking);
  if (this != &classes_lock() && this != &lock_of(Rank::kProtocols)) return;
  // A change can be seen before its lock is dropped, so the program's earlier work is announced now.
  (locking ? happens_before : happens_after)(&classes_lock());
}
#endif

void lock_everything() IMPEL_LOCKING(no_thread_safety_analysis) {
  for (Lock& lock : all_locks) lock.lock();
}

void unlock_everything() IMPEL_LOCKING(no_thread_safety_analysis) {
  for (Lock& lock : all_locks) lock.unlock();
}

}  // namespace impel

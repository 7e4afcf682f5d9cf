#include "base/locks.h"

#include "base/fatal.h"
#include "base/futex.h"
#include "base/thread_data.h"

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

}  // namespace

constinit std::array<Lock, first_lock_of(Rank::kCount)> all_locks;

void Lock::wait() {
  for (int spin = 0; spin < kSpins; ++spin) {
    relax();
    if (state_.load(std::memory_order_relaxed) == kFree && take()) return;
  }
  // A thread that gets the lock here leaves it marked as awaited, in case others are still asleep.
  while (state_.exchange(kAwaited, std::memory_order_acquire) != kFree) futex_wait(state_, kAwaited);
}

void Lock::wake() { futex_wake(state_, 1); }

#ifdef IMPEL_CHECKED
// A thread has one bit for each lock that it holds.
static_assert(sizeof(ThreadData::locks_held) * 8 >= first_lock_of(Rank::kCount));

void Lock::check_order() const {
  const auto& held = thread_data().locks_held;
  const size_t index = this - all_locks.data();
  uint64_t later = held[index / 64] >> (index % 64);
  for (size_t word = index / 64 + 1; word < held.size(); ++word) later |= held[word];
  if (later != 0) fatal("lock %zu was taken out of order", index);
}

void Lock::note_locking() const {
  const size_t index = this - all_locks.data();
  thread_data().locks_held[index / 64] |= uint64_t{1} << (index % 64);
}

void Lock::note_unlocking() const {
  const size_t index = this - all_locks.data();
  thread_data().locks_held[index / 64] &= ~(uint64_t{1} << (index % 64));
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

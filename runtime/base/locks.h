// Every lock in the runtime. They live in one array, so that the fork handlers can take them all.
// 1. A thread takes locks in the order of Rank; two of one rank, in the order of their stripes.
// 2. No user code runs under any of them, except a cache policy.
// 3. A send's lookup only ever tries a lock, and has an answer without it.
// tests/model/wake_up.pml checks that no waiter is left asleep.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "base/sanitizer.h"
#include "base/started.h"

#ifdef __clang__
#define IMPEL_LOCKING(annotation) __attribute__((annotation))
#else
#define IMPEL_LOCKING(annotation)
#endif
#define IMPEL_REQUIRES(lock) IMPEL_LOCKING(requires_capability(lock))
#define IMPEL_GUARDED_BY(lock) IMPEL_LOCKING(guarded_by(lock))

namespace impel {

enum class Rank : uint8_t {
  kClasses,  // the writers' lock: every change to classes, and the table of their names
  kProtocols,
  kSelectors,
  kTrampolines,
  kAssociations,
  kWeak,
  kWeakCaches,  // chosen by thread
  kProperties,
  kMonitors,
  kSideHeaders,  // the counts of instances in memory that the program provided
  kReclaim,
  kMethodIndex,
  kCache,
  kSlabs,
  kCount,
};

constexpr size_t stripe_count(Rank rank) {
  switch (rank) {
    case Rank::kAssociations:
#ifndef IMPEL_CHECKED  // which needs a bit of scarce thread-local storage for each lock
      return 1024;
#endif
    case Rank::kWeak:
    case Rank::kProperties:
    case Rank::kMonitors:
      return 256;
    case Rank::kSideHeaders:
    case Rank::kCache:
      return 64;
    case Rank::kWeakCaches:
      return 32;
    case Rank::kMethodIndex:
    case Rank::kSlabs:
      return 16;
    default:
      return 1;
  }
}

constexpr size_t first_lock_of(Rank rank) {
  size_t first = 0;
  for (uint8_t outer = 0; outer < static_cast<uint8_t>(rank); ++outer) first += stripe_count(Rank{outer});
  return first;
}

constexpr size_t kCacheLine = 64;

class IMPEL_LOCKING(capability("mutex")) alignas(kCacheLine) Lock {
 public:
  void lock() IMPEL_LOCKING(acquire_capability()) {
    ensure_started();
    check_order();
    if (!take()) wait();
    note_locking();
  }

  // It cannot deadlock, so it may be called out of order, as by a signal handler.
  [[nodiscard]] bool try_lock() IMPEL_LOCKING(try_acquire_capability(true)) {
    if (!take()) return false;
    note_locking();
    return true;
  }

  void unlock() IMPEL_LOCKING(release_capability()) {
    note_unlocking();
    // Pairs with take() and wait(). One step frees the lock and learns of waiters, so none can be missed.
    if (state_.exchange(kFree, std::memory_order_release) == kAwaited) [[unlikely]]
      wake();
  }

 private:
  enum State : uint32_t { kFree, kHeld, kAwaited };

  bool take() {
    uint32_t expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }
  // Inlined, these would make lock() and unlock() too large to be inlined themselves.
  __attribute__((noinline)) void wait();
  __attribute__((noinline)) void wake();

#ifdef IMPEL_CHECKED
  void check_order() const;
  void note_locking() const;
  void note_unlocking() const;
#else
  void check_order() const {}
  void note_locking() const {
    if (has_checker()) tell_checker(true);
  }
  void note_unlocking() const {
    if (has_checker()) tell_checker(false);
  }
  __attribute__((cold)) void tell_checker(bool locking) const noexcept;
#endif

  std::atomic<uint32_t> state_{kFree};
};

class IMPEL_LOCKING(scoped_lockable) [[nodiscard]] Guard {
 public:
  explicit Guard(Lock& lock) IMPEL_LOCKING(acquire_capability(lock)) : lock_(lock) { lock.lock(); }
  // Takes over a lock that try_lock() gave.
  Guard(Lock& lock, std::adopt_lock_t /*adopt*/) IMPEL_REQUIRES(lock) : lock_(lock) {}
  ~Guard() IMPEL_LOCKING(release_capability()) { lock_.unlock(); }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

 private:
  Lock& lock_;
};

// Holds two stripes of one rank, which may be the same one.
class [[nodiscard]] PairGuard {
 public:
  PairGuard(Lock& one, Lock& other) IMPEL_LOCKING(no_thread_safety_analysis)
      : first_(&one < &other ? one : other), second_(&one < &other ? other : one) {
    first_.lock();
    if (&second_ != &first_) second_.lock();
  }
  ~PairGuard() IMPEL_LOCKING(no_thread_safety_analysis) {
    if (&second_ != &first_) second_.unlock();
    first_.unlock();
  }
  PairGuard(const PairGuard&) = delete;
  PairGuard& operator=(const PairGuard&) = delete;

 private:
  Lock& first_;
  Lock& second_;
};

extern std::array<Lock, first_lock_of(Rank::kCount)> all_locks;

inline uint64_t hash_address(const void* address) {
  return reinterpret_cast<uintptr_t>(address) * 0x9e3779b97f4a7c15;
}

inline size_t stripe_of(Rank rank, const void* address) {
  return (hash_address(address) >> 32) * stripe_count(rank) >> 32;
}

inline Lock& lock_of(Rank rank, size_t stripe = 0) { return all_locks[first_lock_of(rank) + stripe]; }
inline Lock& lock_for(Rank rank, const void* address) { return lock_of(rank, stripe_of(rank, address)); }
inline Lock& classes_lock() { return lock_of(Rank::kClasses); }

// Call this after reading classes, methods or protocols without their lock. It tells a checker that what the
// program did before it changed them has happened.
inline void happens_after_class_changes() { happens_after(&classes_lock()); }

// For the fork handlers.
void lock_everything();
void unlock_everything();

}  // namespace impel

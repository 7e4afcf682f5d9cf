// Epoch read sections, for readers that are not restartable sequences.
// Readers: announce the epoch in their own record, read, and clear it. Sections nest, also in a signal
// handler, and run no user code.
// 1. What was unlinked before advance_epoch() returned E is out of reach once oldest_epoch() >= E.
// 2. A record is never freed; once its thread has ended, another may take it over.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "abi/offsets.h"
#include "base/locks.h"
#include "base/thread_data.h"

namespace impel {

struct alignas(64) Reader {
  // As the kernel knows them.
  struct alignas(8) Owner {
    pid_t process;
    pid_t thread;  // 0 if the record is free
  };

  std::atomic<uint64_t> epoch{0};  // 0 outside a section
  std::atomic<Owner> owner{};
  Reader* next = nullptr;
};
static_assert(offsetof(Reader, epoch) == IMPEL_READER_EPOCH);

}  // namespace impel

// The assembly's epoch probe uses this too.
extern "C" std::atomic<uint64_t> impel_epoch;

namespace impel {

__attribute__((cold)) Reader* register_reader();

class [[nodiscard]] ReadSection {
 public:
  ReadSection() : reader_(thread_data().reader) {
    if (reader_ == nullptr) reader_ = register_reader();
    outer_ = reader_->epoch.load(std::memory_order_relaxed);
    // Pairs with oldest_epoch(): either that sees this section, or this one sees the unlinking.
    if (outer_ == 0) reader_->epoch.exchange(impel_epoch.load(std::memory_order_acquire));
  }
  // Pairs with oldest_epoch(): the section's reads come before the free.
  ~ReadSection() {
    happens_after_class_changes();
    reader_->epoch.store(outer_, std::memory_order_release);
  }
  ReadSection(const ReadSection&) = delete;
  ReadSection& operator=(const ReadSection&) = delete;

 private:
  Reader* reader_;
  uint64_t outer_;
};

// Returns the new epoch.
uint64_t advance_epoch();

// The earliest epoch in which a section still open began; the largest number if none is open.
uint64_t oldest_epoch();

// Leads to every record, including those of threads that have ended.
const Reader* first_reader();

inline long this_thread_id() { return syscall(SYS_gettid); }

// In a forked child: closes the sections of the threads that did not come along.
void forget_other_readers();

}  // namespace impel

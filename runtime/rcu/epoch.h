// Epoch read sections, for readers that are not restartable sequences.
// Readers: announce the epoch in their own record, read, and clear it. Sections nest, and run no user code.
// 1. What was unlinked before advance_epoch() returned E is out of reach once oldest_epoch() >= E.
// 2. A record is never freed; a thread that ends leaves it for the next.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "abi/offsets.h"
#include "base/locks.h"

namespace impel {

struct alignas(64) Reader {
  std::atomic<uint64_t> epoch{0};  // 0 outside a section
  std::atomic<bool> taken{true};
  std::atomic<long> thread_id{0};  // as the kernel knows its owner
  Reader* next = nullptr;
};
static_assert(offsetof(Reader, epoch) == IMPEL_READER_EPOCH);

}  // namespace impel

// The assembly's epoch probe uses these too.
extern "C" std::atomic<uint64_t> impel_epoch;
extern "C" __thread impel::Reader* impel_reader;

namespace impel {

void start_epochs();
Reader* register_reader();

class [[nodiscard]] ReadSection {
 public:
  ReadSection() : reader_(impel_reader != nullptr ? impel_reader : register_reader()) {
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

// Calls `visit` with the id of each thread that is now inside a section that began in `epoch` or later.
void for_each_reader_since(uint64_t epoch, const std::function<void(long)>& visit);

inline long this_thread_id() { return syscall(SYS_gettid); }

// In a forked child: closes the sections of the threads that did not come along.
void forget_other_readers();

}  // namespace impel

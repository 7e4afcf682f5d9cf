// All that the runtime keeps for each thread, in one block of thread-local storage.
// The block is usually in static storage, at a fixed distance from the thread pointer, where the assembly can
// reach it. If dlopen() finds no such storage to spare, the C library allocates each thread's block at its
// first use. The compiler's models of thread-local storage offer only one or the other, so base/thread_data.S
// defines the block.
#pragma once

#include <objc/runtime.h>
#include <objc/slot.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "abi/offsets.h"

namespace impel {

struct KeptBlocks;
struct Reader;
namespace exceptions {
struct ForeignHandler;
}

// Starts as zeros. The file that is named beside a member explains it, and is its only user.
struct ThreadData {
  Reader* reader;  // rcu/epoch.h

  KeptBlocks* kept_blocks;  // objects/slabs.h
  bool keeps_no_blocks;     // objects/slabs.cc

  struct Autoreleased {
    id* objects;
    size_t height;
    size_t capacity;
    // The object to which this thread is sending -autorelease. Its method ends up in objc_autorelease(), and
    // must not be sent it back.
    id being_sent;
    // Where the function that pushed the top object returned to, if it did so as its result.
    uintptr_t returned_to;
  } autoreleased;  // objects/autorelease.cc

  struct Questions {
    uint64_t maybe_open;   // a bit for each, chosen by its hash
    uintptr_t innermost;   // the address of the latest one's frame
    uint32_t unconfirmed;  // how many nested ones a walk of the stack could not settle
  } questions;             // classes/questions.cc

  struct MissTimings {
    uint64_t last_end;
    uint64_t misses;
    uint32_t skipped;  // between the last miss that was timed and the next
    uint32_t left_to_skip;
  } miss_timings;  // cache/shared_detail.cc

  struct Handlers {
    unsigned open;
    exceptions::ForeignHandler* foreign;
    // The latest box around a C++ exception. Its -rethrow calls the unwinder directly, so the C++ runtime's
    // count of uncaught exceptions has to be corrected.
    id cxx_box;
  } handlers;  // exceptions/throw.cc

  uint32_t misses_over_limit;  // rcu/reclaim.cc
  uint32_t counts_line;        // base/shared_counts.cc
  uint8_t weak_cache;          // objects/weak.cc
  objc_slot old_style_slot;    // dispatch/lookup_api.cc
  objc_slot2 forwarding_slot;  // dispatch/lookup_api.cc
  void* programs_data;         // gcc/threads.cc
#ifdef IMPEL_CHECKED
  std::array<uint64_t, 20> locks_held;  // base/locks.cc
#endif
};
static_assert(sizeof(ThreadData) <= IMPEL_THREAD_DATA_BYTES);
// Past the C library's 512 spare bytes, a thread's first send would call malloc, even in a signal handler.
// The builds with planted faults have a few more thread-local variables.
static_assert(IMPEL_THREAD_DATA_BYTES <= 448);
static_assert(offsetof(ThreadData, reader) == IMPEL_THREAD_READER);

}  // namespace impel

#pragma GCC visibility push(hidden)
// The block's distance from the thread pointer. Zero until a thread has found the block, and for ever if it
// is not in static storage.
extern "C" std::atomic<ptrdiff_t> impel_thread_data_offset;
extern "C" __attribute__((cold)) impel::ThreadData* impel_find_thread_data() noexcept;
#pragma GCC visibility pop

namespace impel {

inline ThreadData& thread_data() {
  const ptrdiff_t offset = impel_thread_data_offset.load(std::memory_order_relaxed);
  if (offset == 0) [[unlikely]]
    return *impel_find_thread_data();
  return *reinterpret_cast<ThreadData*>(reinterpret_cast<uintptr_t>(__builtin_thread_pointer()) + offset);
}

// Tells threads apart, in a forked child as in its parent.
inline const void* this_thread() { return __builtin_thread_pointer(); }

}  // namespace impel

// Restartable sequences as RCU read sections. The kernel aborts a probe that is preempted or interrupted. So
// once every running thread has been interrupted, none still holds the address of an unlinked table. A probe
// checks the scheme inside its sequence. So after stop_rseq(), a thread that was preempted anywhere can no
// longer read a table without an epoch; only a thread that has been running ever since can. See
// rcu/stragglers.h.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

// These two are defined in the assembly. This is where, from the thread pointer, a probe stores its
// descriptor.
extern "C" ptrdiff_t impel_rseq_cs_offset;
// A receiver with any of these bits leaves the fast path. They are a small object's tag under rseq, and all
// bits under epochs, so that a send needs no separate test for the scheme. Under rseq with the hook on
// (dispatch/hook.h), they are all but the top one.
extern "C" std::atomic<uintptr_t> impel_unusual_receiver_bits;

namespace impel {

constexpr uintptr_t kUnusualUnderEpochs = ~uintptr_t{0};

// Switches cache probes to rseq if this kernel and C library support it. At start-up only.
void start_rseq();

// Switches cache probes to epochs for good.
inline void stop_rseq() { impel_unusual_receiver_bits.exchange(kUnusualUnderEpochs); }

inline bool using_rseq() {
  return impel_unusual_receiver_bits.load(std::memory_order_relaxed) != kUnusualUnderEpochs;
}

// Makes every receiver leave the fast paths, or lets the usual ones back. Under epochs they all leave anyway.
void divert_fast_paths(bool diverted);

// A forked child must register again.
void restart_rseq_in_child();

// Aborts every probe in progress. Returns 0, or the number of the error that prevented it.
[[nodiscard]] int abort_running_probes();

}  // namespace impel

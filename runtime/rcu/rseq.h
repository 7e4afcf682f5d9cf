// Restartable sequences as RCU read sections: the kernel aborts a probe that is preempted or interrupted, so
// once every running thread has been interrupted, none still holds the address of an unlinked table.
#pragma once

#include <cstddef>
#include <cstdint>

// These two are the assembly's. Where, from the thread pointer, a probe stores its descriptor.
extern "C" ptrdiff_t impel_rseq_cs_offset;
// A receiver with any of these bits leaves the fast path: a small object's tag, or all bits under epochs. So
// the choice of scheme costs a send nothing.
extern "C" uintptr_t impel_unusual_receiver_bits;

namespace impel {

// Must run before the first send, under either scheme.
void prepare_probes();

// Switches cache probes to rseq if this kernel and C library support it. At start-up only.
void start_rseq();

inline bool using_rseq() { return impel_unusual_receiver_bits != ~uintptr_t{0}; }

// A forked child must register again.
void restart_rseq_in_child();

// Aborts every probe in progress. If this fails, nothing may be freed yet.
[[nodiscard]] bool abort_running_probes();

}  // namespace impel

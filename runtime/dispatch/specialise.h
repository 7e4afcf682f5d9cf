// Under rseq, two values that every x86-64 hit loads never change after start-up: the receiver's tag bits,
// and where the descriptor is stored. The second differs between C libraries and between programs, so the
// build cannot know it. Written into the instructions, they make a hit about 4% cheaper.
#pragma once

namespace impel {

// At start-up only: after the scheme is chosen, and before any thread can send. Where code may not be
// written, the sends stay as they were assembled, which is as correct.
void specialise_sends();

}  // namespace impel

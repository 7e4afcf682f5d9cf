// The one hook on sends. It counts them for a profile, logs them for a recording, and tells the observer of
// <impel/trace.h>. While it is on, the test that the fast paths make anyway sends every receiver here (see
// rcu/rseq.h), so it costs other programs nothing. The caches work as usual.
#pragma once

#include "profile/sends_file.h"

// The assembly reads this too.
extern "C" __attribute__((visibility("hidden"))) std::atomic<bool> impel_is_hooked;

namespace impel {

// At start-up, once the reclamation scheme has been chosen.
void start_hook();
void restart_hook_in_child();

// These two are for with_hook().
shared::Number begin_hooked_send(Class cls, SEL selector, uintptr_t caller);
void end_hooked_send(Class cls, SEL selector, shared::Number message);

// Gives `look_up()`, which is the lookup of one send that starts in `cls`. `caller` is the send's return
// address, or a shared::Source::Other.
auto with_hook(Class cls, SEL selector, uintptr_t caller, auto look_up) {
  if (!impel_is_hooked.load(std::memory_order_relaxed)) return look_up();
  const shared::Number message = begin_hooked_send(cls, selector, caller);
  const auto answer = look_up();
  end_hooked_send(cls, selector, message);
  return answer;
}

// For a send that no method of its class answers.
void report_forwarding(Class cls, SEL selector);

}  // namespace impel

#define IMPEL_CALLER reinterpret_cast<uintptr_t>(__builtin_return_address(0))

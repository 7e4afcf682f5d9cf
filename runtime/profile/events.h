// What a profile counts beside the sends. In a process that is not profiled, each call costs a load and a
// branch.
#pragma once

#include "profile/sends_file.h"

namespace impel {

// Gives the counter's value before.
uint64_t add_to_edge(shared::Number edge);

// The bodies of the inline functions below.
namespace events {
void count(shared::Source::Other event, Class cls, const objc_selector* selector);
void count_new_class(id object, const void* before, const void* after);
}  // namespace events

// `event` is kForwarded or kResolved.
inline void count_event(shared::Source::Other event, Class cls, SEL selector) {
  if (is_profiled()) events::count(event, cls, selector);
}
inline void count_created(Class cls) {
  if (is_profiled()) events::count(shared::Source::kCreated, cls, nullptr);
}
inline void count_destroyed(Class cls) {
  if (is_profiled()) events::count(shared::Source::kDestroyed, cls, nullptr);
}

// For an object that is given another class. Either may be any value: a Foundation that allocates its own
// objects gives fresh memory its class in this way, and marks it with a false one before freeing it.
inline void count_new_class(id object, const void* before, const void* after) {
  if (is_profiled()) events::count_new_class(object, before, after);
}

void restart_events_in_child();

}  // namespace impel

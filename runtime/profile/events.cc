#include "profile/events.h"

#include "base/pool.h"
#include "base/thread_data.h"
#include "profile/addresses.h"
#include "profile/sites.h"

namespace impel {
namespace {

using Event = shared::Source::Other;

// Null unless this process was forked. By message: how many of the objects that it made itself are alive. A
// child also frees its copies of its parent's objects, which must not hide a leak in the parent.
using OwnObjects = std::array<std::atomic<int64_t>, size_t{1} << shared::kMessageBits>;
constinit OwnObjects* childs_own_objects = nullptr;

void count_at(Event event, shared::Number edge, shared::Number message) {
  if (childs_own_objects != nullptr && event >= Event::kCreated) {
    std::atomic<int64_t>& alive = (*childs_own_objects)[message];
    if (event == Event::kDestroyed && alive.fetch_sub(1) > 0) return static_cast<void>(add_to_edge(edge));
    ++alive;
    if (event == Event::kDestroyed) return;
  }
  add_to_edge(edge);
}

void count_found(Event event, const FoundSite& site) {
  if (site.edge == 0) return static_cast<void>(++sends_file.sends->events_not_counted);
  count_at(event, site.edge, site.message);
}

void count_if_class(Event event, const void* address) {
  if (address == nullptr || reinterpret_cast<uintptr_t>(address) % alignof(objc_class) != 0) return;
  if (const Site* site = known_site(address, nullptr, event)) {
    count_found(event, {site->edge, site->message});
  } else if (is_class_address(address)) {
    events::count(event, static_cast<Class>(const_cast<void*>(address)), nullptr);
  }
}

// GNUstep Base makes temporary strings on the stack, and nothing marks their end. The main thread's stack
// lies above all other memory, and any other thread's ends at its thread pointer.
bool is_in_callers_frame(const void* address) {
  constexpr uintptr_t kLargestFrames = 64 << 10;
  const auto place = reinterpret_cast<uintptr_t>(address),
             thread = reinterpret_cast<uintptr_t>(this_thread());
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return place - frame < kLargestFrames && (place < thread || thread < frame);
}

}  // namespace

uint64_t add_to_edge(shared::Number edge) {
  const size_t lane = (hash_address(this_thread()) >> 56) % shared::kCommonLanes;
  return sends_file.sends->lanes()[lane][edge].fetch_add(1, std::memory_order_relaxed);
}

// A log holds no objects.
void events::count(Event event, Class cls, const objc_selector* selector) {
  if (selector != nullptr || sends_file.log.empty()) count_found(event, find_site(cls, selector, event));
}

void events::count_new_class(id object, const void* before, const void* after) {
  if (before == after || !sends_file.log.empty() || is_in_callers_frame(object)) return;
  count_if_class(Event::kDestroyed, before);
  count_if_class(Event::kCreated, after);
}

void restart_events_in_child() {
  if (childs_own_objects != nullptr) pool_free(childs_own_objects, sizeof(OwnObjects), nullptr);
  childs_own_objects = static_cast<OwnObjects*>(pool_allocate(sizeof(OwnObjects), nullptr));
}

}  // namespace impel

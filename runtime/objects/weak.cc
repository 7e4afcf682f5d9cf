#include "objects/weak.h"

#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <bit>
#include <vector>

#include "base/fatal.h"
#include "base/faults.h"
#include "base/immortal.h"
#include "base/monitor.h"
#include "base/pointer_map.h"
#include "classes/search.h"
#include "dispatch/send.h"
#include "objects/counts.h"

id (*_objc_weak_load)(id object);

namespace impel {
namespace {

constexpr unsigned kIndexBits = 26;
constexpr unsigned kGenerationBits = 26;

// No object looks like one, so a variable can hold nil or an uncounted object as it is.
struct Handle {
  uint64_t tag : OBJC_SMALL_OBJECT_SHIFT = 0;
  uint64_t index : kIndexBits = 0;
  uint64_t generation : kGenerationBits = 0;
  uint64_t stripe : 8 = 0;
  uint64_t is_handle : 1 = 0;
};
static_assert(sizeof(Handle) == sizeof(id) && stripe_count(Rank::kWeak) <= 256);

class alignas(kCacheLine) WeakStripe {
 public:
  [[nodiscard]] Handle handle_for(id object) {
    Handle& handle = handles_[object];
    if (handle.is_handle) return handle;
    const uint32_t index = take_slot();
    slots_[index].object = object;
    return handle = {0, index, slots_[index].generation, stripe_of(Rank::kWeak, object), 1};
  }

  // Null once the object has gone.
  [[nodiscard]] id object_of(Handle handle) const {
    const Slot& slot = slots_[handle.index];
    return slot.generation == handle.generation ? slot.object : nullptr;
  }

  void forget(id object) {
    const Handle handle = handles_.take(object);
    if (!handle.is_handle) return;
    Slot& slot = slots_[handle.index];
    slot.object = nullptr;
    // A slot that has run out of generations is not used again.
    if (++slot.generation >> kGenerationBits == 0)
      slot.next_free = std::exchange(first_free_, handle.index + 1);
  }

 private:
  struct Slot {
    id object = nullptr;
    uint32_t generation = 0;
    uint32_t next_free = 0;
  };

  uint32_t take_slot() {
    if (first_free_ != 0) return std::exchange(first_free_, slots_[first_free_ - 1].next_free) - 1;
    if (slots_.size() >> kIndexBits != 0) fatal("too many objects have weak references");
    slots_.emplace_back();
    return slots_.size() - 1;
  }

  PointerMap<Handle> handles_;
  std::vector<Slot> slots_;
  uint32_t first_free_ = 0;  // an index plus one, as is next_free; zero for none
};

constinit Immortal<std::array<WeakStripe, stripe_count(Rank::kWeak)>> weak_stripes;

// Pair with each other: a handle's slot exists, and an uncounted object is whole, before either is seen.
id read_word(id* location) { return std::atomic_ref{*location}.load(std::memory_order_acquire); }
void write_word(id* location, id word) { std::atomic_ref{*location}.store(word, std::memory_order_release); }

// What a variable that refers to the object holds. Nil if the object is deallocating.
id word_for(id object) {
  if (is_uncounted(object)) return object;
  const size_t stripe = stripe_of(Rank::kWeak, object);
  Guard guard{lock_of(Rank::kWeak, stripe)};
  mark(object, kWeaklyReferenced);
  if (header_if_any(object) != nullptr && is_deallocating(object)) return nullptr;
  return std::bit_cast<id>((*weak_stripes)[stripe].handle_for(object));
}

void forget(id object) {
  const size_t stripe = stripe_of(Rank::kWeak, object);
  Guard guard{lock_of(Rank::kWeak, stripe)};
  (*weak_stripes)[stripe].forget(object);
}

id retain_by_message(id object) {
  if (_objc_weak_load != nullptr) return objc_retain(_objc_weak_load(object));
  if (find_method(class_of(object), known(Known::kRetainWeakReference)) == nullptr)
    return objc_retain(object);
  return send<BOOL>(object, Known::kRetainWeakReference) != NO ? object : nullptr;
}

// A reference in the header's count, which keeps the object whole while its own -retain runs.
struct HeldObject {
  id object = nullptr;
  ~HeldObject() { objc_release_fast_np(object); }
};

// For a class that overrides -retain, which must run outside the stripe's lock. If it counts for itself, its
// last release clears its references under the same monitor, and so waits for this.
__attribute__((noinline)) id load_by_message(Handle handle, id object) {
  HeldObject pin;  // dropped after the monitor, since that may deallocate
  const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
  {
    Guard guard{lock_of(Rank::kWeak, handle.stripe)};
    if ((*weak_stripes)[handle.stripe].object_of(handle) == nullptr) return nullptr;
    if (header_if_any(object) != nullptr) {
      if (!try_increment(object)) return nullptr;
      pin.object = object;
    }
  }
  return retain_by_message(object);
}

id retain_referent(id word) {
  const auto handle = std::bit_cast<Handle>(word);
  if (handle.tag != 0 || !handle.is_handle) return word;
  id object = nullptr;
  {
    Guard guard{lock_of(Rank::kWeak, handle.stripe)};
    object = (*weak_stripes)[handle.stripe].object_of(handle);
    if (is_uncounted(object)) return object;
    if (runtime_counts(object))
      return try_increment(object) || has_fault(Fault::kWeakLoadRace) ? object : nullptr;
  }
  return load_by_message(handle, object);
}

}  // namespace

void clear_weak_references(id object) {
  if (!may_have(object, kWeaklyReferenced)) return;
  if (runtime_counts(object)) return forget(object);
  const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
  forget(object);
}

}  // namespace impel

using namespace impel;

id objc_storeWeak(id* location, id object) {
  id word = word_for(object);
  write_word(location, word);
  return word != nullptr ? object : nullptr;
}

id objc_initWeak(id* location, id object) { return objc_storeWeak(location, object); }

void objc_destroyWeak(id* location) { write_word(location, nullptr); }

id objc_loadWeakRetained(id* location) {
  for (id word = read_word(location); word != nullptr;) {
    if (id object = retain_referent(word)) return object;
    // Fails if the object died only after another took its place in the variable.
    if (std::atomic_ref{*location}.compare_exchange_strong(word, nullptr, std::memory_order_acquire)) break;
  }
  return nullptr;
}

id objc_loadWeak(id* location) { return objc_autorelease(objc_loadWeakRetained(location)); }

void objc_copyWeak(id* to, id* from) { write_word(to, read_word(from)); }

void objc_moveWeak(id* to, id* from) {
  objc_copyWeak(to, from);
  objc_destroyWeak(from);
}

BOOL objc_delete_weak_refs(id object) {
  if (is_uncounted(object)) return NO;
  if (runtime_counts(object) && header_if_any(object) != nullptr && !is_deallocating(object)) return NO;
  clear_weak_references(object);
  return YES;
}

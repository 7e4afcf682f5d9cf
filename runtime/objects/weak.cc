// Weak references. A weak variable holds a handle, which leads to an entry in its object's stripe.
// 1. A load takes the stripe's lock and retains the object under it.
// 2. Once a second thread has loaded an object, each thread uses a copy of the entry in a cache that has its
//    own lock. Those threads then contend only for the reference count.
// 3. The copies are removed before the object is freed.
// 4. An object's marks and count are sequentially consistent. So when a new weak reference races with the
//    last release, at least one of them sees the other.
// tests/model/weak.pml checks the caches.
#include "objects/weak.h"

#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <bit>

#include "base/fatal.h"
#include "base/faults.h"
#include "base/immortal.h"
#include "base/monitor.h"
#include "base/pointer_map.h"
#include "base/thread_data.h"
#include "classes/hierarchy.h"
#include "classes/search.h"
#include "dispatch/send.h"
#include "objects/counts.h"

id (*_objc_weak_load)(id object);

namespace impel {
namespace {

constexpr unsigned kSerialBits = 52;

// No object's address looks like a handle, so a variable can also hold nil, or an object that never dies.
struct Handle {
  uint64_t tag : OBJC_SMALL_OBJECT_SHIFT = 0;
  uint64_t serial : kSerialBits = 0;
  uint64_t stripe : 8 = 0;
  uint64_t is_handle : 1 = 0;
};
static_assert(sizeof(Handle) == sizeof(id) && stripe_count(Rank::kWeak) <= 256);

// Copies of a few entries, for the threads that have this cache's number.
class alignas(kCacheLine) WeakCache {
 public:
  static constexpr size_t kCount = stripe_count(Rank::kWeakCaches);

  // Threads take the caches in turn.
  static uint8_t own_number() {
    static constinit std::atomic<uint32_t> given{0};
    uint8_t& own = thread_data().weak_cache;  // from 1; 0 if the thread has none yet
    if (own == 0) [[unlikely]]
      own = 1 + given.fetch_add(1, std::memory_order_relaxed) % kCount;
    return own - 1;
  }

  // Without the cache's lock, this is only a hint.
  [[nodiscard]] bool has(Handle handle) {
    return copy_for(handle).handle.load(std::memory_order_relaxed) == std::bit_cast<uint64_t>(handle);
  }

  // These are called under the cache's lock.
  [[nodiscard]] id object(Handle handle) { return reinterpret_cast<id>(~copy_for(handle).inverted_address); }
  void add(Handle handle, uintptr_t inverted_address) {
    copy_for(handle).handle.store(std::bit_cast<uint64_t>(handle), std::memory_order_relaxed);
    copy_for(handle).inverted_address = inverted_address;
  }
  void remove(Handle handle) {
    if (has(handle)) copy_for(handle).handle.store(0, std::memory_order_relaxed);
  }

 private:
  struct Copy {
    std::atomic<uint64_t> handle{0};
    uintptr_t inverted_address = 0;
  };

  Copy& copy_for(Handle handle) { return copies_[(handle.serial + handle.stripe) % copies_.size()]; }

  std::array<Copy, 32> copies_;
};

constinit std::array<WeakCache, WeakCache::kCount> weak_caches;

// An object that weak variables refer to. The functions are called under its stripe's lock.
struct Referent {
  static constexpr uint8_t kNobody = WeakCache::kCount;
  static constexpr uint8_t kSeveral = kNobody + 1;

  uintptr_t inverted_address = 0;  // so that a leak checker does not take the table for the object's owner
  uint32_t caches = 0;             // a bit for each that may have a copy
  uint8_t sole_loader = kNobody;   // the number of that thread's cache
  bool loaded_by_message = false;  // at any time; see load_by_message()

  [[nodiscard]] id object() const { return reinterpret_cast<id>(~inverted_address); }

  // An object that only one thread loads is never cached, and so costs no more to forget.
  void cache_if_shared(Handle handle, uint8_t loader) {
    if (sole_loader == kNobody) sole_loader = loader;
    if (sole_loader != loader) add_to_cache(handle, loader);
  }

  __attribute__((noinline)) void add_to_cache(Handle handle, uint8_t loader) {
    sole_loader = kSeveral;
    Guard guard{lock_of(Rank::kWeakCaches, loader)};
    weak_caches[loader].add(handle, inverted_address);
    caches |= uint32_t{1} << loader;
  }

  // Waits for the loads that are using a copy.
  void remove_from_caches(Handle handle) {
    for (; caches != 0; caches &= caches - 1) {
      const int number = std::countr_zero(caches);
      Guard guard{lock_of(Rank::kWeakCaches, number)};
      weak_caches[number].remove(handle);
    }
  }
};
static_assert(WeakCache::kCount <= sizeof(Referent::caches) * 8);

class alignas(kCacheLine) WeakStripe {
 public:
  [[nodiscard]] Handle handle_for(id object) {
    Handle& handle = handles_[object];
    if (handle.is_handle) return handle;
    if (++last_serial_ >> kSerialBits != 0) fatal("too many objects have had weak references");
    handle = {0, last_serial_, stripe_of(Rank::kWeak, object), 1};
    referents_[key_of(handle)] = {~reinterpret_cast<uintptr_t>(object)};
    return handle;
  }

  // Null once the object has gone.
  [[nodiscard]] Referent* find(Handle handle) { return referents_.find(key_of(handle)); }

  // False, with nothing changed, if a load may be running the object's methods and has not been waited for.
  bool forget(id object, bool holds_monitor) {
    const Handle* handle = handles_.find(object);
    if (handle == nullptr) return true;
    Referent& referent = *find(*handle);
    if (referent.loaded_by_message && !holds_monitor) return false;
    if (!has_fault(Fault::kWeakCacheNotCleared)) referent.remove_from_caches(*handle);
    referents_.take(key_of(handles_.take(object)));
    return true;
  }

 private:
  static const void* key_of(Handle handle) { return reinterpret_cast<const void*>(uintptr_t{handle.serial}); }

  PointerMap<Handle> handles_;      // by object
  PointerMap<Referent> referents_;  // by serial number
  uint64_t last_serial_ = 0;
};

constinit Immortal<std::array<WeakStripe, stripe_count(Rank::kWeak)>> weak_stripes;

// A stripe, locked for as long as this lives.
class LockedWeakStripe {
 public:
  explicit LockedWeakStripe(size_t index)
      : guard_(lock_of(Rank::kWeak, index)), stripe_((*weak_stripes)[index]) {}
  WeakStripe* operator->() const { return &stripe_; }

 private:
  Guard guard_;
  WeakStripe& stripe_;
};

// These pair with each other: whoever reads a variable sees what was written to its object before the store.
id read_word(id* location) {
  id word = std::atomic_ref{*location}.load(std::memory_order_acquire);
  happens_after(static_cast<void*>(location));
  return word;
}
void write_word(id* location, id word) {
  happens_before(static_cast<void*>(location));
  std::atomic_ref{*location}.store(word, std::memory_order_release);
}

// Some objects that are not counted can still be freed: a class by objc_disposeClassPair(), and an instance
// of a class such as the constant strings' by object_dispose().
bool never_dies(id object) {
  if (object == nullptr || tag_of(object) != 0) return true;
  if (!is_uncounted(object)) return false;
  if (!class_of(object)->has(kMeta)) return header_if_any(object) == nullptr;
  auto* cls = reinterpret_cast<Class>(object);
  return !cls->has(kLoaded) || !instance_side(cls)->has(kAllocated);
}

// What a variable that refers to the object holds. Nil if the object is deallocating.
id word_for(id object) {
  if (never_dies(object)) return object;
  const LockedWeakStripe stripe{stripe_of(Rank::kWeak, object)};
  if (!class_of(object)->has(kMeta)) {
    mark(object, kWeaklyReferenced);
    if (header_if_any(object) != nullptr && is_deallocating(object)) return nullptr;
  }
  return std::bit_cast<id>(stripe->handle_for(object));
}

id retain_by_message(id object) {
  if (_objc_weak_load != nullptr) return objc_retain(_objc_weak_load(object));
  if (find_method(class_of(object), known(Known::kRetainWeakReference)) == nullptr)
    return objc_retain(object);
  return send<BOOL>(object, Known::kRetainWeakReference) != NO ? object : nullptr;
}

// Releases an object, if it is given one, at the end of a scope.
struct DeferredRelease {
  id object = nullptr;
  ~DeferredRelease() { objc_release_fast_np(object); }
};

// A reference in the header's count, which keeps an object from being deallocated while its own -retain runs.
// It does not protect an object that keeps a count of its own, and so it must end inside the object's
// monitor.
struct WeakLoadPin {
  Handle handle;
  DeferredRelease& after_monitor;
  id object = nullptr;

  ~WeakLoadPin() {
    if (object == nullptr) return;
    const LockedWeakStripe stripe{handle.stripe};
    if (stripe->find(handle) == nullptr) return;  // the object's own method has disposed of it
    // The last reference can safely outlive the monitor, and it must, because releasing it runs -dealloc.
    if (has_fault(Fault::kWeakPinOutlivesMonitor) || !decrement_unless_last(object))
      after_monitor.object = object;
  }
};

// For a class that overrides -retain, which must run outside the stripe's lock. It runs inside a monitor, and
// clear_weak_references() waits for that monitor before the object can be freed.
__attribute__((noinline)) id load_by_message(Handle handle, id object) {
  DeferredRelease last_reference;
  id retained = nullptr;
  {
    const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
    WeakLoadPin pin{handle, last_reference};
    {
      const LockedWeakStripe stripe{handle.stripe};
      Referent* referent = stripe->find(handle);
      if (referent == nullptr) return nullptr;
      referent->loaded_by_message = true;
      if (header_if_any(object) != nullptr) {
        if (!try_increment(object)) return nullptr;
        pin.object = object;
      }
    }
    retained = retain_by_message(object);
  }
  widen(Window::kWeakUnpin);
  return retained;
}

id retain_unless_deallocating(id object) {
  return try_increment(object) || has_fault(Fault::kWeakLoadRace) ? object : nullptr;
}

// Null if the stripe must be asked.
id retain_from_cache(Handle handle, uint8_t number) {
  WeakCache& cache = weak_caches[number];
  Guard guard{lock_of(Rank::kWeakCaches, number)};
  if (!cache.has(handle)) return nullptr;
  id object = cache.object(handle);
  // Its class may have changed since it was cached.
  return !is_uncounted(object) && runtime_counts(object) ? retain_unless_deallocating(object) : nullptr;
}

id retain_from_stripe(Handle handle, uint8_t loader) {
  id object = nullptr;
  {
    const LockedWeakStripe stripe{handle.stripe};
    Referent* referent = stripe->find(handle);
    if (referent == nullptr) return nullptr;
    object = referent->object();
    if (is_uncounted(object)) return object;
    if (runtime_counts(object)) {
      referent->cache_if_shared(handle, loader);
      return retain_unless_deallocating(object);
    }
  }
  return load_by_message(handle, object);
}

id retain_referent(id word) {
  const auto handle = std::bit_cast<Handle>(word);
  if (handle.tag != 0 || !handle.is_handle) return word;
  const uint8_t loader = WeakCache::own_number();
  id cached = weak_caches[loader].has(handle) ? retain_from_cache(handle, loader) : nullptr;
  return cached != nullptr ? cached : retain_from_stripe(handle, loader);
}

}  // namespace

void clear_weak_references(id object) {
  if (!may_have(object, kWeaklyReferenced)) return;
  const size_t stripe = stripe_of(Rank::kWeak, object);
  if (LockedWeakStripe { stripe } -> forget(object, false)) return;
  const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
  LockedWeakStripe { stripe } -> forget(object, true);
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
  while (id word = read_word(location)) {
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

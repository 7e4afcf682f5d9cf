#include "objects/weak.h"

#include <objc/hooks.h>
#include <objc/objc-arc.h>

#include <variant>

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

// Most objects have one.
struct Referrers {
  id* first = nullptr;
  PointerMap<std::monostate> others;
};

using Table = StripedMap<Rank::kWeak, Referrers>;
constinit Immortal<Table> table;

// A variable holds a counted object in disguise, as GNUstep Base expects. Code that reads one directly then
// fails at once and not now and again, and a leak checker does not take it for an owner.
constexpr uintptr_t kDisguise = uintptr_t{1} << 63;

id read(id* location) {
  id word = std::atomic_ref{*location}.load(std::memory_order_acquire);
  return tag_of(word) != 0 ? word : reinterpret_cast<id>(reinterpret_cast<uintptr_t>(word) & ~kDisguise);
}

void write(id* location, id object) {
  const uintptr_t word = reinterpret_cast<uintptr_t>(object) | (is_uncounted(object) ? 0 : kDisguise);
  std::atomic_ref{*location}.store(reinterpret_cast<id>(word), std::memory_order_release);
}

// Returns what the variable should now hold. Needs the object's lock.
id add_referrer(id object, id* location) {
  if (is_uncounted(object)) return object;
  mark(object, kWeaklyReferenced);
  if (header_if_any(object) != nullptr && is_deallocating(object)) return nullptr;
  Referrers& referrers = table->of(object)[object];
  if (referrers.first == nullptr) {
    referrers.first = location;
  } else {
    referrers.others[location];
  }
  return object;
}

void remove_referrer(id object, id* location) {
  PointerMap<Referrers>& stripe = table->of(object);
  Referrers* referrers = stripe.find(object);
  if (referrers == nullptr) return;
  if (referrers->first == location) {
    referrers->first = nullptr;
  } else {
    referrers->others.take(location);
  }
  if (referrers->first == nullptr && referrers->others.empty()) stripe.take(object);
}

void clear(id object) {
  Guard guard{Table::lock(object)};
  Referrers referrers = table->of(object).take(object);
  if (referrers.first != nullptr) write(referrers.first, nullptr);
  referrers.others.for_each([](void* location, auto) { write(static_cast<id*>(location), nullptr); });
}

id retain_by_message(id object) {
  if (_objc_weak_load != nullptr) return objc_retain(_objc_weak_load(object));
  if (find_method(class_of(object), known(Known::kRetainWeakReference)) == nullptr)
    return objc_retain(object);
  return send<BOOL>(object, Known::kRetainWeakReference) != NO ? object : nullptr;
}

// A reference in the header's count, which keeps the object whole while its own -retain runs.
struct Pin {
  id object = nullptr;
  ~Pin() { objc_release_fast_np(object); }
};

// For a class that overrides -retain, which must run outside the table's lock. If it counts for itself, its
// last release clears its references under the same monitor, and so waits for this. False if the variable has
// changed meanwhile.
bool load_by_message(id* location, id& object) {
  Pin pin;  // dropped after the monitor, since that may deallocate
  const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
  {
    Guard guard{Table::lock(object)};
    if (read(location) != object) return false;
    if (header_if_any(object) != nullptr) {
      if (!try_increment(object)) {
        object = nullptr;
        return true;
      }
      pin.object = object;
    }
  }
  object = retain_by_message(object);
  return true;
}

}  // namespace

void clear_weak_references(id object) {
  if (!may_have(object, kWeaklyReferenced)) return;
  if (runtime_counts(object)) return clear(object);
  const MonitorGuard monitor{object, MonitorUse::kWeakLoad};
  clear(object);
}

}  // namespace impel

using namespace impel;

id objc_initWeak(id* location, id object) {
  if (object == nullptr) return *location = nullptr;
  Guard guard{Table::lock(object)};
  object = add_referrer(object, location);
  write(location, object);
  return object;
}

id objc_storeWeak(id* location, id object) {
  for (;;) {
    id old = read(location);
    // A variable that holds nil has a lock of its own, for stores that race.
    Lock& old_lock = Table::lock(old != nullptr ? static_cast<void*>(old) : static_cast<void*>(location));
    const PairGuard guard{old_lock, object != nullptr ? Table::lock(object) : old_lock};
    if (read(location) != old) continue;
    if (old != nullptr) remove_referrer(old, location);
    object = add_referrer(object, location);
    write(location, object);
    return object;
  }
}

void objc_destroyWeak(id* location) {
  if (read(location) != nullptr) objc_storeWeak(location, nullptr);
}

id objc_loadWeakRetained(id* location) {
  for (;;) {
    id object = read(location);
    if (object == nullptr) return nullptr;
    {
      Guard guard{Table::lock(object)};
      if (read(location) != object) continue;
      if (is_uncounted(object)) return object;
      if (runtime_counts(object))
        return try_increment(object) || has_fault(Fault::kWeakLoadRace) ? object : nullptr;
    }
    if (load_by_message(location, object)) return object;
  }
}

id objc_loadWeak(id* location) { return objc_autorelease(objc_loadWeakRetained(location)); }

void objc_copyWeak(id* to, id* from) {
  id object = objc_loadWeakRetained(from);
  objc_initWeak(to, object);
  objc_release(object);
}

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

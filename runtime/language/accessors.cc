// What synthesised property accessors call. An atomic property is guarded by the stripe of its ivar's
// address. No user code runs under it: a value that has its own -retain is pinned there, and retained
// afterwards.
#include <objc/objc-arc.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "abi/rules.h"
#include "base/immortal.h"
#include "base/monitor.h"
#include "base/pointer_map.h"
#include "dispatch/send.h"
#include "objects/counts.h"

using namespace impel;

namespace {

// Counts the getters that have read a value and not yet retained it. A setter that replaces the value
// meanwhile must not release it, so the last of those getters does.
struct Pin {
  uint32_t getters = 0;
  uint32_t releases = 0;
};

// A stripe's map is keyed by value.
constinit Immortal<StripedMap<Rank::kProperties, Pin>> pins;

Lock& lock_for_ivar(const void* ivar) { return lock_for(Rank::kProperties, ivar); }

class Unpinner {
 public:
  Unpinner(id* ivar, id value) : ivar_(ivar), value_(value) {}
  Unpinner(const Unpinner&) = delete;
  ~Unpinner() {
    uint32_t releases = 0;
    {
      Guard guard{lock_for_ivar(ivar_)};
      if (--pins->of(ivar_)[value_].getters == 0) releases = pins->of(ivar_).take(value_).releases;
      // The last getter may release the value for a setter, and so must follow it and the other getters.
      happens_before(ivar_);
      happens_after(ivar_);
    }
    while (releases-- > 0) objc_release(value_);
  }

 private:
  id* ivar_;
  id value_;
};

id* ivar_at(id object, ptrdiff_t offset) {
  return reinterpret_cast<id*>(reinterpret_cast<char*>(object) + offset);
}

id load_retained(id* ivar) {
  id value = nullptr;
  {
    Guard guard{lock_for_ivar(ivar)};
    value = *ivar;
    happens_after(ivar);
    if (is_uncounted(value) || runtime_counts(value)) return objc_retain_fast_np(value);
    ++pins->of(ivar)[value].getters;
  }
  const Unpinner unpinner{ivar, value};
  return objc_retain(value);
}

// These take over the caller's reference to `value`.
void store_atomically(id* ivar, id value) {
  id old = nullptr;
  {
    Guard guard{lock_for_ivar(ivar)};
    happens_after(ivar);
    happens_before(ivar);
    old = *ivar;
    std::atomic_ref{*ivar}.store(value, std::memory_order_relaxed);  // objc_setProperty() may compare it
    if (Pin* pin = pins->of(ivar).find(old)) {
      ++pin->releases;
      return;
    }
  }
  objc_release(old);
}

// Always inlined, so that the return address is that of the program's setter.
__attribute__((always_inline)) inline void store(id* ivar, id value) {
  program_writes(static_cast<void*>(ivar), __builtin_return_address(0));
  objc_release(std::exchange(*ivar, value));
}

id copy_of(id value) {
  return rules::kCopiesWithZone ? send<id>(value, Known::kCopyWithZone, static_cast<void*>(nullptr))
                                : send<id>(value, Known::kCopy);
}

using CopyHelper = void (*)(void* to, const void* from);

}  // namespace

IMPEL_API id objc_getProperty(id self, SEL, ptrdiff_t offset, BOOL atomic) {
  if (self == nullptr) return nullptr;
  return atomic ? objc_autorelease(load_retained(ivar_at(self, offset))) : *ivar_at(self, offset);
}

IMPEL_API void objc_setProperty(id self, SEL, ptrdiff_t offset, id value, BOOL atomic, BOOL copy) {
  if (self == nullptr) return;
  if (rules::kSetterSkipsSameValue && !copy &&
      std::atomic_ref{*ivar_at(self, offset)}.load(std::memory_order_relaxed) == value)
    return;
  value = copy ? copy_of(value) : objc_retain(value);
  if (atomic) return store_atomically(ivar_at(self, offset), value);
  store(ivar_at(self, offset), value);
}

IMPEL_API void objc_setProperty_atomic(id self, SEL, id value, ptrdiff_t offset) {
  store_atomically(ivar_at(self, offset), objc_retain(value));
}

IMPEL_API void objc_setProperty_atomic_copy(id self, SEL, id value, ptrdiff_t offset) {
  store_atomically(ivar_at(self, offset), copy_of(value));
}

IMPEL_API void objc_setProperty_nonatomic(id self, SEL, id value, ptrdiff_t offset) {
  store(ivar_at(self, offset), objc_retain(value));
}

IMPEL_API void objc_setProperty_nonatomic_copy(id self, SEL, id value, ptrdiff_t offset) {
  store(ivar_at(self, offset), copy_of(value));
}

// Either side may be the ivar.
IMPEL_API void objc_copyPropertyStruct(void* to, const void* from, ptrdiff_t size, BOOL, BOOL) {
  const PairGuard guard{lock_for_ivar(to), lock_for_ivar(from)};
  std::memmove(to, from, size);
  happens_after(from);
  happens_before(to);
}

IMPEL_API void objc_getPropertyStruct(void* to, const void* ivar, ptrdiff_t size, BOOL, BOOL) {
  Guard guard{lock_for_ivar(ivar)};
  std::memmove(to, ivar, size);
  happens_after(ivar);
}

IMPEL_API void objc_setPropertyStruct(void* ivar, const void* from, ptrdiff_t size, BOOL, BOOL) {
  Guard guard{lock_for_ivar(ivar)};
  std::memmove(ivar, from, size);
  happens_before(ivar);
}

// A C++ value's copy is user code that must itself be atomic, so it runs in a monitor, as @synchronized does.
IMPEL_API void objc_getCppObjectAtomic(void* to, const void* ivar, CopyHelper copy) {
  const MonitorGuard guard{ivar, MonitorUse::kCxxProperty};
  copy(to, ivar);
}

IMPEL_API void objc_setCppObjectAtomic(void* ivar, const void* from, CopyHelper assign) {
  const MonitorGuard guard{ivar, MonitorUse::kCxxProperty};
  assign(ivar, from);
}

// Either side may be the ivar. The monitors are entered in the order of their addresses.
IMPEL_API void objc_copyCppObjectAtomic(void* to, const void* from, CopyHelper copy) {
  const auto [lower, higher] = std::minmax<const void*>({to, from}, std::less{});
  const MonitorGuard first{lower, MonitorUse::kCxxProperty};
  const MonitorGuard second{higher, MonitorUse::kCxxProperty};
  copy(to, from);
}

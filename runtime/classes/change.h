// Changing what sends find, while other threads send. Writers hold classes_lock(); readers never wait for it.
// A change takes the next version, and then:
// 1. links its method lists, which searches skip because that version is not yet published;
// 2. writes that version into every class that inherits the lists, which stops misses from filling its cache,
//    and removes the changed selectors from that cache;
// 3. publishes the version, at which moment all its methods appear and misses can fill caches again.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

enum class Invalidation { kSelective, kFlush };
extern std::atomic<Invalidation> invalidation;

// What adding a method or a property does when the class has one of that name.
enum class IfPresent { kKeep, kReplace };

// Puts lists in front of the methods of `cls` and of its metaclass. Either may be null or empty.
void add_method_lists(Class cls, MethodList* own, MethodList* metaclass) IMPEL_REQUIRES(classes_lock());

// Returns the old implementation. Caches point at the method, so none needs to be touched.
IMP swizzle(Method method, IMP imp) IMPEL_REQUIRES(classes_lock());

// Both classes are set up, and `cls` is neither a root nor a metaclass.
void change_superclass(Class cls, Class superclass) IMPEL_REQUIRES(classes_lock());

void flush_all_caches() IMPEL_REQUIRES(classes_lock());

}  // namespace impel

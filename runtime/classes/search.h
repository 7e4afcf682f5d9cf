// Finding a method in a class and its superclasses, without the cache and without waiting for a writer.
#pragma once

#include "abi/layout.h"
#include "rcu/epoch.h"

namespace impel {

struct Found {
  Method method = nullptr;
  Class owner = nullptr;
  uint64_t version = 0;  // the answer was right at this version
};

// The class must be set up. The section keeps the method alive.
Found search(Class cls, const objc_selector& selector, const ReadSection& section);

// Sets the class up if need be. Null if it has no such method; resolvers are not asked.
Method find_method(Class cls, SEL selector);

}  // namespace impel

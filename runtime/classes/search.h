// Finding a method in a class and its superclasses, without the cache and without waiting for a writer.
// A class with many methods gets an index of its own ones, so that the cost does not grow with their number.
// Readers: inside an epoch read section. A reader that meets too many unindexed methods brings the index up
// to date itself, under the class's index lock; adding methods never touches it.
// 1. The index holds the newest method of each name from all lists up to its version.
// 2. An index that is outgrown is retired.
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

// Searches the class's own methods, in every list up to `version`, and perhaps later ones that have been
// published.
Method find_own_method(Class cls, const objc_selector& selector, uint64_t version);

// For a class that no reader can reach.
void free_method_index(Class cls);

}  // namespace impel

// A class's ivars, properties and protocols: adding them, and finding one by name at a cost that does not
// grow with their number. Readers take no lock. Writers hold classes_lock().
// 1. Properties and protocols are in chains of lists, newest first. A list is whole before it is linked.
// 2. Once a writer has added to a class that has many of one kind, they are in an index too. It covers the
//    chain from one list to the end, and the lists in front of that one are searched item by item.
// 3. A category's lists are passed over until the version that holds its methods is published.
#pragma once

#include <vector>

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

// The class must be set up.
inline std::span<objc_ivar> ivars_of(Class cls) {
  return cls->ivars != nullptr ? cls->ivars->items() : std::span<objc_ivar>{};
}

// The first list of each chain, or null.
PropertyList* properties_of(Class cls);
ProtocolList* protocols_of(Class cls);

// Copies of all the items in a chain, in order.
template <typename List>
auto items_in(List* list) {
  std::vector<typename decltype(list->items())::value_type> items;
  for (; list != nullptr; list = list->next)
    items.insert(items.end(), list->items().begin(), list->items().end());
  return items;
}

// These look at the class itself, and not at its superclasses.
Ivar find_own_ivar(Class cls, const char* name);
objc_property_t find_own_property(Class cls, const char* name);
// Also true of a protocol that one of the class's protocols adopts.
bool adopts_protocol(Class cls, const char* name);

// Copies the ivar, with its strings and offset, into a class from objc_allocateClassPair(). No other thread
// may be reading that class's ivars.
void add_ivar(Class cls, const objc_ivar& ivar) IMPEL_REQUIRES(classes_lock());
// The property's strings must last as long as the class.
void add_property(Class cls, const objc_property& property) IMPEL_REQUIRES(classes_lock());
void add_protocol(Class cls, Protocol* protocol) IMPEL_REQUIRES(classes_lock());

// Links a category's properties and protocols, which appear when the next version is published.
void stage_members(Class cls, const objc_category& category) IMPEL_REQUIRES(classes_lock());

// For a class or metaclass that is being disposed of.
void retire_member_index(Class cls) IMPEL_REQUIRES(classes_lock());

}  // namespace impel

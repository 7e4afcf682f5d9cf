// Turns what the compiler emits for GCC's runtime into the structures of abi/layout.h. Strings are used in
// place.
#pragma once

#include "abi/gcc_layout.h"
#include "base/locks.h"

namespace impel::gcc {

// Returns a class that is linked and not yet registered.
Class decode_class(const ClassDefinition& definition, Class superclass) IMPEL_REQUIRES(classes_lock());

// `cls` owns the lists.
objc_category decode_category(const Category& category, Class cls) IMPEL_REQUIRES(classes_lock());

// Registers the protocol and all that it adopts, unless that has been done.
void load_protocol(Protocol* protocol);
void load_protocols_in(ProtocolList* list);

// Gives a module's selectors their keys.
void load_selector_table(objc_selector* table);

// The first record that had this name and no types, so that sel_registerName() gives what @selector() does in
// the first module to use it. If there is none, returns null or, with `add`, makes one.
SEL first_untyped_selector(const char* name, bool add);

}  // namespace impel::gcc

// Headers for objects that cannot have one in front of them: those that objc_constructInstance() makes in the
// caller's memory, and those that are aligned to a page. They are kept in a table, by the object's address.
// The object's class has kSideHeaders before the object has that class, so other classes pay for no lookup.
#pragma once

#include "abi/layout.h"

namespace impel {

struct Header;

// Gives the object a count of one. It has no class yet, or no other thread knows of it.
void add_side_header(id object);

// Returns whether the object had one. Its weak references and associations must be gone.
bool remove_side_header(id object);

// Null if the object has none. Reads nothing at the object's address.
Header* side_header(id object);

// What header_if_any() and header_of() give for an object whose class has kSideHeaders. For an object that
// has no header anywhere, the second gives one whose count never changes.
__attribute__((cold)) Header* find_header(id object);
__attribute__((cold, returns_nonnull)) Header* find_header_or_spare(id object);

}  // namespace impel

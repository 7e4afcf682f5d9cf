// What the files of libobjc.so.4 share. libimpel.so starts this library.
#pragma once

#include "abi/gcc_library.h"

namespace impel::gcc {

extern GccServices services;

// Gives Object and Protocol their ivars and methods, and makes NXConstantString.
void define_root_classes();

// See GccLibrary.
IMP last_forwarder(SEL selector);

// From objc_allocateClassPair(), and not yet registered.
inline bool is_under_construction(Class cls) { return cls != nullptr && !cls->has(kRegistered); }

}  // namespace impel::gcc

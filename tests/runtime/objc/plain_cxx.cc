// The part of cxx_test.mm that must not be compiled as Objective-C++.
#include <objc/runtime.h>

extern "C" id catch_id_in_plain_cxx(void (*thrower)(id), id object) {
  try {
    thrower(object);
  } catch (id caught) {
    return caught;
  }
  return nullptr;
}

extern "C" void throw_id_in_plain_cxx(id object) { throw object; }

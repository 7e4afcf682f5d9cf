// What libimpel.so and libobjc.so.4 (runtime/gcc) know of each other. The two are built and installed
// together, so this is not a stable interface.
// libobjc.so.4 depends on libimpel.so, and so comes before it when the dynamic linker looks for a name. It
// defines the calls that only GCC's runtime has, and those that mean something else there. A program reaches
// all the others, and so every cache hit, in libimpel.so directly.
#pragma once

#include "abi/layout.h"

namespace impel {

// What libobjc.so.4 cannot call by name, because the function is private or its own has the same name.
struct GccServices {
  decltype(&class_addIvar) add_ivar;
  decltype(&class_addMethod) add_method;
  decltype(&class_addProtocol) add_protocol;
  decltype(&objc_allocateClassPair) allocate_class_pair;
  decltype(&objc_disposeClassPair) dispose_class_pair;
  decltype(&class_copyIvarList) copy_ivar_list;
  decltype(&class_getInstanceVariable) find_ivar;
  decltype(&class_copyMethodList) copy_method_list;
  decltype(&objc_getClassList) list_classes;
  std::vector<SEL> (*typed_selectors)(const char* name);
  Method (*find_method)(Class cls, SEL selector);
  bool (*adopts_protocol)(Class cls, const char* name);
  ProtocolList* (*protocols_of)(Class cls);
  SEL (*first_untyped_selector)(const char* name, bool add);
};

struct GccLibrary {
  // Called once, before any module loads.
  void (*start)(const GccServices& services);
  // What to call for a message that neither a method nor __objc_msg_forward2 takes. Never null.
  IMP (*last_forwarder)(SEL selector);
};

}  // namespace impel

IMPEL_API __attribute__((weak)) const impel::GccLibrary impel_gcc_library;

namespace impel {

// Whether libimpel.so was loaded together with libobjc.so.4. The process then gets the behaviour of GCC's
// runtime wherever that differs from libobjc2's.
inline bool serves_gcc() { return &impel_gcc_library != nullptr; }

}  // namespace impel

// The structures that gcc emits, and clang for -fobjc-runtime=gcc. clang adds fields at the end of some.
// Selectors, protocols and lists of protocols begin as those in abi/layout.h do, and are used in place.
#pragma once

#include "abi/layout.h"

namespace impel::gcc {

struct Method {
  const char* name;
  const char* types;
  IMP imp;
};

struct MethodList {
  MethodList* next;  // arrives null
  int32_t count;

  std::span<Method> items() { return items_after<Method>(this); }
};

struct Ivar {
  const char* name;
  const char* type;
  int32_t offset;
};

struct alignas(Ivar) IvarList {
  int32_t count;

  std::span<Ivar> items() { return items_after<Ivar>(this); }
};

// Compiled code reads only `superclass` from this, for a send to super. It finds classes by name.
struct ClassDefinition {
  ClassDefinition* metaclass;
  union {
    const char* superclass_name;  // as it arrives; null for a root class
    Class superclass;
  };
  const char* name;
  long version;
  unsigned long info;
  long instance_size;
  IvarList* ivars;
  MethodList* methods;
  // These three arrive null, and are the runtime's.
  const struct Symbols* first_module;  // the dynamic linker may bind several of clang's to one definition
  Class decoded;                       // stays null if another class has the name
  void* unused;
  ProtocolList* protocols;
};

struct Category {
  const char* name;
  const char* class_name;
  MethodList* instance_methods;
  MethodList* class_methods;
  ProtocolList* protocols;
};

// Constant strings, or the protocols that @protocol() names. They wait for their class.
struct StaticInstances {
  const char* class_name;

  // Ends with null.
  id* items() { return reinterpret_cast<id*>(this + 1); }
};

struct Symbols {
  unsigned long selector_count;  // gcc leaves it 0
  objc_selector* selectors;      // null, or ends with a null name
  uint16_t class_count;
  uint16_t category_count;

  std::span<ClassDefinition*> classes() {
    return {reinterpret_cast<ClassDefinition**>(this + 1), class_count};
  }
  std::span<Category*> categories() {
    return {reinterpret_cast<Category**>(this + 1) + class_count, category_count};
  }
  // Null, or ends with null.
  StaticInstances** static_instances() {
    return reinterpret_cast<StaticInstances***>(this + 1)[class_count + category_count];
  }
};

// One for each source file, whose constructor hands it to __objc_exec_class.
struct Module {
  static constexpr unsigned long kVersion = 8;  // version 1 of GNUstep's ABI has 9 or 10

  unsigned long version;
  unsigned long size;
  const char* name;
  Symbols* symbols;
};

}  // namespace impel::gcc

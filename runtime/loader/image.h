// What each compiled program or library hands to __objc_load: the bounds of its sections. Any may hold
// all-zero placeholders.
#pragma once

#include "abi/layout.h"

namespace impel {

template <typename Item>
struct Section {
  Item* start;
  Item* stop;

  [[nodiscard]] Item* begin() const { return start; }
  [[nodiscard]] Item* end() const { return stop; }
};

struct ClassAlias {
  const char* name;
  Class* cls;
};

struct ConstantString {
  Class isa;
  uint32_t flags;
  uint32_t length;
  uint32_t size;
  uint32_t hash;
  const char* characters;
};

struct Image {
  uint64_t version;  // arrives as 0
  Section<objc_selector> selectors;
  Section<Class> classes;
  Section<Class> class_references;
  Section<objc_category> categories;
  Section<Protocol> protocols;
  Section<Protocol*> protocol_references;
  Section<ClassAlias> aliases;
  Section<ConstantString> strings;
};

}  // namespace impel

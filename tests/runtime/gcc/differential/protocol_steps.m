// Steps on protocols and properties.
#include <objc/Protocol.h>

#include "world.h"

STEP(find_protocol, 1) {
  static const char* const names[] = {"First", "Second", "Third", "Fourth", "Base", ""};
  show_protocol(objc_getProtocol(ANY_TEXT(names)));
}

static int by_protocol_name(const void* first, const void* second) {
  return strcmp(protocol_getName(*(Protocol* const*)first), protocol_getName(*(Protocol* const*)second));
}

static Protocol** sorted_protocols(unsigned* count) {
  Protocol** all = objc_copyProtocolList(count);
  qsort(all, *count, sizeof(Protocol*), by_protocol_name);
  return all;
}

STEP(list_protocols, 1) { SHOW_LIST(Protocol*, sorted_protocols(&count), show_protocol); }

STEP(add_protocol, 3) { show_number(class_addProtocol(any_class(), any_protocol())); }

STEP(class_conforms, 3) { show_number(class_conformsToProtocol(any_class(), any_protocol())); }

STEP(protocols_of_class, 2) {
  SHOW_LIST(Protocol*, class_copyProtocolList(any_class(), &count), show_protocol);
}

STEP(adopted_protocols, 1) {
  SHOW_LIST(Protocol*, protocol_copyProtocolList(any_protocol(), &count), show_protocol);
}

STEP(compare_protocols, 2) {
  Protocol *first = any_protocol(), *second = any_protocol();
  show_number(first == second);
  show_number(protocol_isEqual(first, second));
  show_number(protocol_conformsToProtocol(first, second));
  if (first && protocol_getName(first)) show_number([first isEqual:second]);
}

static void show_description(struct objc_method_description description) {
  show_selector(description.name);
  show_text(description.types);
}

STEP(protocol_method, 2) {
  Protocol* protocol = any_protocol();
  if (!protocol) return;  // which crashes GCC's runtime
  show_description(
      protocol_getMethodDescription(protocol, any_selector(Nil, TO_READ), below(4) != 0, below(2)));
}

STEP(protocol_methods, 1) {
  unsigned count = 99;
  struct objc_method_description* all =
      protocol_copyMethodDescriptionList(any_protocol(), below(4) != 0, below(2), &count);
  show_number(count);
  for (unsigned i = 0; all && i <= count; ++i) show_description(all[i]);
  free(all);
}

static void show_property(Property property) {
  show_text(property_getName(property));
  show_text(property_getAttributes(property));
}

STEP(properties, 1) {
  show_property(class_getProperty(any_class(), "first"));
  show_property(protocol_getProperty(any_protocol(), "first", YES, YES));
  SHOW_LIST(Property, class_copyPropertyList(any_class(), &count), show_property);
  SHOW_LIST(Property, protocol_copyPropertyList(any_protocol(), &count), show_property);
}

// A class's properties. The writers' lock guards its lists; a property's attributes may be read without it.
#include "introspection/properties.h"

#include <cstring>

#include "base/copy_list.h"
#include "classes/change.h"
#include "classes/storage.h"
#include "introspection/attributes.h"

namespace impel {

objc_property_t find_property(PropertyList* list, const char* name) {
  for (; list != nullptr && name != nullptr; list = list->next) {
    for (objc_property& property : list->items()) {
      if (std::strcmp(property.name, name) == 0) return &property;
    }
  }
  return nullptr;
}

objc_property_t* copy_properties(PropertyList* list, unsigned* count) {
  std::vector<objc_property_t> properties;
  for (; list != nullptr; list = list->next) {
    for (objc_property& property : list->items()) properties.push_back(&property);
  }
  return copy_list(properties, count);
}

namespace {

bool set_property(Class cls, const char* name, const std::string& attributes, IfPresent if_present) {
  if (cls == nullptr || name == nullptr) return false;
  Guard guard{classes_lock()};
  objc_property_t property = find_property(cls->properties, name);
  if (property != nullptr && if_present == IfPresent::kKeep) return false;
  if (property == nullptr) {
    auto* list = own_list<PropertyList>(cls, 1);
    *list = {1, sizeof(objc_property), cls->properties};
    cls->properties = list;
    property = list->items().data();
    property->name = own_text(cls, name);
  }
  // Pairs with the load in property_getAttributes().
  std::atomic_ref{property->attributes}.store(own_text(cls, attributes.c_str()), std::memory_order_release);
  return true;
}

}  // namespace
}  // namespace impel

using namespace impel;

objc_property_t class_getProperty(Class cls, const char* name) {
  Guard guard{classes_lock()};
  for (; cls != nullptr; cls = cls->parent()) {
    if (objc_property_t property = find_property(cls->properties, name)) return property;
  }
  return nullptr;
}

objc_property_t* class_copyPropertyList(Class cls, unsigned* count) {
  Guard guard{classes_lock()};
  return copy_properties(cls != nullptr ? cls->properties : nullptr, count);
}

BOOL class_addProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                       unsigned count) {
  return set_property(cls, name, join_attributes(attributes, count), IfPresent::kKeep);
}

void class_replaceProperty(Class cls, const char* name, const objc_property_attribute_t* attributes,
                           unsigned count) {
  set_property(cls, name, join_attributes(attributes, count), IfPresent::kReplace);
}

const char* property_getName(objc_property_t property) {
  return property != nullptr ? property->name : nullptr;
}

const char* property_getAttributes(objc_property_t property) {
  return property != nullptr ? std::atomic_ref{property->attributes}.load(std::memory_order_acquire)
                             : nullptr;
}

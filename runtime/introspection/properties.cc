#include "introspection/properties.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/copy_list.h"
#include "classes/change.h"
#include "classes/members.h"
#include "classes/storage.h"
#include "encoding/type.h"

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

std::string join_attributes(const objc_property_attribute_t* attributes, unsigned count) {
  std::string text;
  for (unsigned i = 0; attributes && i < count; ++i) {
    const auto [name, value] = attributes[i];
    if (!name || *name == '\0') continue;
    const char* quote = name[1] == '\0' ? "" : "\"";
    text.append(text.empty() ? "" : ",").append(quote).append(name).append(quote).append(value ? value : "");
  }
  return text;
}

namespace {

struct Attribute {
  std::string_view name;
  std::string_view value;
};

std::vector<Attribute> split_attributes(const char* text) {
  std::vector<Attribute> attributes;
  while (text && *(text += std::strspn(text, ",")) != '\0') {
    const char* closing_quote = *text == '"' ? std::strchr(text + 1, '"') : nullptr;
    const std::string_view name =
        closing_quote ? std::string_view{text + 1, closing_quote} : std::string_view{text, 1};
    const char* value = (closing_quote ? closing_quote : text) + 1;
    // A type may have commas of its own, as a C++ template's name does.
    const std::optional<encoding::Type> type = name == "T" ? encoding::read_type(value) : std::nullopt;
    text = strchrnul(type ? type->end : value, ',');
    attributes.push_back({name, {value, text}});
  }
  return attributes;
}

bool set_property(Class cls, const char* name, const std::string& attributes, IfPresent if_present) {
  if (cls == nullptr || name == nullptr) return false;
  Guard guard{classes_lock()};
  objc_property_t property = find_own_property(cls, name);
  if (property == nullptr) {
    add_property(cls, {own_text(cls, name), own_text(cls, attributes.c_str())});
  } else if (if_present == IfPresent::kReplace) {
    // Pairs with the load in property_getAttributes().
    std::atomic_ref{property->attributes}.store(own_text(cls, attributes.c_str()), std::memory_order_release);
  }
  return property == nullptr;
}

}  // namespace
}  // namespace impel

using namespace impel;

objc_property_t class_getProperty(Class cls, const char* name) {
  for (; cls != nullptr && name != nullptr; cls = cls->parent()) {
    if (objc_property_t property = find_own_property(cls, name)) return property;
  }
  return nullptr;
}

objc_property_t* class_copyPropertyList(Class cls, unsigned* count) {
  return copy_properties(cls != nullptr ? properties_of(cls) : nullptr, count);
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

// The strings follow the array, so that one free() releases everything.
objc_property_attribute_t* property_copyAttributeList(objc_property_t property, unsigned* count) {
  const std::vector<Attribute> attributes = split_attributes(property_getAttributes(property));
  std::size_t size = (attributes.size() + 1) * sizeof(objc_property_attribute_t);
  for (const auto& [name, value] : attributes) size += name.size() + value.size() + 2;
  auto* list = attributes.empty() ? nullptr : static_cast<objc_property_attribute_t*>(std::calloc(1, size));
  if (count) *count = list ? attributes.size() : 0;
  if (!list) return nullptr;

  char* strings = reinterpret_cast<char*>(list + attributes.size() + 1);
  const auto keep = [&](std::string_view text) {
    char* kept = strings;
    strings += text.copy(kept, text.size()) + 1;
    return kept;
  };
  std::ranges::transform(attributes, list, [&](const Attribute& attribute) {
    return objc_property_attribute_t{keep(attribute.name), keep(attribute.value)};
  });
  return list;
}

char* property_copyAttributeValue(objc_property_t property, const char* attribute) {
  if (!attribute) return nullptr;
  for (const auto& [name, value] : split_attributes(property_getAttributes(property))) {
    if (name == attribute) return strndup(value.data(), value.size());
  }
  return nullptr;
}

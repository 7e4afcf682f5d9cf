// Each attribute is a name and then its value. A name is one letter, or is quoted.
#include "introspection/attributes.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "encoding/type.h"

namespace impel {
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

}  // namespace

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

}  // namespace impel

using namespace impel;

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

// The types of a method's result and arguments.
#include <objc/encoding.h>

#include <algorithm>
#include <cstring>

#include "base/locks.h"
#include "encoding/type.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"

namespace impel::encoding {
namespace {

// A method has no room for its description, which is therefore made when first asked for. Methods that share
// a typed selector share it, and it is never freed.
constinit ReadMostlyTable<objc_method_description*> descriptions;

objc_method_description* description_of(SEL selector, const char* types) {
  const uint32_t hash = hash_address(selector) >> 32;
  const auto matches = [=](objc_method_description* each) {
    return each->name == selector && each->types == types;
  };
  if (const ReadSection section; objc_method_description* found = descriptions.find(hash, matches))
    return found;
  Guard guard{lock_of(Rank::kSelectors)};
  objc_method_description* description = descriptions.find(hash, matches);
  if (description == nullptr)
    descriptions.insert(hash, description = new objc_method_description{selector, types});
  return description;
}

// Position 0 is the result.
std::optional<std::string_view> type_at(Method method, std::size_t position) {
  SignatureReader reader{method_getTypeEncoding(method)};
  std::optional<std::string_view> type = reader.next();
  for (; type && position > 0; --position) type = reader.next();
  return type;
}

char* copy(std::optional<std::string_view> type) {
  return type ? strndup(type->data(), type->size()) : nullptr;
}

void fill(std::optional<std::string_view> type, char* buffer, std::size_t size) {
  if (!buffer) return;
  const std::size_t copied = type ? type->copy(buffer, size) : 0;
  std::fill(buffer + copied, buffer + size, '\0');
}

}  // namespace
}  // namespace impel::encoding

using namespace impel::encoding;

objc_method_description* method_getDescription(Method method) {
  return method != nullptr ? description_of(method_getName(method), method_getTypeEncoding(method)) : nullptr;
}

unsigned method_getNumberOfArguments(Method method) {
  SignatureReader reader{method_getTypeEncoding(method)};
  if (!reader.next()) return 0;
  unsigned count = 0;
  while (reader.next()) ++count;
  return count;
}

unsigned method_get_number_of_arguments(Method method) { return method_getNumberOfArguments(method); }

char* method_copyReturnType(Method method) { return copy(type_at(method, 0)); }

char* method_copyArgumentType(Method method, unsigned index) {
  return copy(type_at(method, std::size_t{index} + 1));
}

void method_getReturnType(Method method, char* buffer, size_t size) {
  fill(type_at(method, 0), buffer, size);
}

void method_getArgumentType(Method method, unsigned index, char* buffer, size_t size) {
  fill(type_at(method, std::size_t{index} + 1), buffer, size);
}

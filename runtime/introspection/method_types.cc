// The types of a method's result and arguments.
#include <objc/encoding.h>

#include <algorithm>
#include <cstring>

#include "encoding/signature.h"

namespace impel::encoding {
namespace {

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

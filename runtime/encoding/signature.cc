#include "encoding/signature.h"

#include <objc/encoding.h>

#include <algorithm>
#include <cstring>

#include "encoding/type.h"

namespace impel::encoding {

std::optional<std::string_view> SignatureReader::next() {
  const char* start = rest_;
  // clang writes no type for a vector, so a method that returns one starts with a number.
  if (rest_ = skip_offset(start); rest_ != start) return std::string_view{start, 0};
  const std::optional<Type> type = read_type(start);
  if (!type) return {};
  rest_ = skip_offset(type->end);
  return std::string_view{start, type->end};
}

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

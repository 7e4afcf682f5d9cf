// Type encodings, where GCC's runtime has more calls than libobjc2's or answers differently.
#include <objc/encoding.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace {

// With its frame offset. Position 0 is the result. Empty if there is no such position.
std::string_view argument_at(Method method, size_t position) {
  const char* type = method_getTypeEncoding(method);
  if (type == nullptr) return "";
  for (; position > 0 && *type != '\0'; --position) type = objc_skip_argspec(type);
  return {type, objc_skip_argspec(type)};
}

char* copy_of(std::string_view type) { return type.empty() ? nullptr : strndup(type.data(), type.size()); }

void fill_with(std::string_view type, char* buffer, size_t size) {
  if (buffer != nullptr) std::fill(buffer + type.copy(buffer, size), buffer + size, '\0');
}

}  // namespace

char* method_copyReturnType(Method method) { return copy_of(argument_at(method, 0)); }

char* method_copyArgumentType(Method method, unsigned index) {
  return copy_of(argument_at(method, size_t{index} + 1));
}

void method_getReturnType(Method method, char* buffer, size_t size) {
  fill_with(argument_at(method, 0), buffer, size);
}

void method_getArgumentType(Method method, unsigned index, char* buffer, size_t size) {
  fill_with(argument_at(method, size_t{index} + 1), buffer, size);
}

IMPEL_API const char* objc_skip_offset(const char* type) {
  if (type == nullptr) return nullptr;
  type += std::strspn(type, "+-");
  return type + std::strspn(type, "0123456789");
}

IMPEL_API void objc_layout_finish_structure(objc_struct_layout* layout, unsigned* size, unsigned* alignment) {
  const char* type = layout != nullptr ? layout->original_type : nullptr;
  if (size != nullptr) *size = objc_sizeof_type(type);
  if (alignment != nullptr) *alignment = objc_alignof_type(type);
}

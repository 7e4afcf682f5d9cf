#include "encoding/signature.h"

#include "encoding/type.h"

namespace impel::encoding {

std::optional<std::string_view> SignatureReader::next() {
  const char* start = rest_;
  // clang writes no type for a vector, so a method that returns one starts with a number.
  if (rest_ = skip_offset(start); rest_ != start) return std::string_view{start, start};
  const std::optional<Type> type = read_type(start);
  if (!type) return {};
  rest_ = skip_offset(type->end);
  return std::string_view{start, type->end};
}

}  // namespace impel::encoding

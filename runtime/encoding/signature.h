// The encoding of a method or block: its result's type, then each argument's, each followed by a number.
#pragma once

#include <optional>
#include <string_view>

namespace impel::encoding {

// Gives the types in turn, with their qualifiers and without the numbers. Ends early at a malformed one.
class SignatureReader {
 public:
  explicit SignatureReader(const char* types) : rest_(types ? types : "") {}

  [[nodiscard]] std::optional<std::string_view> next();

 private:
  const char* rest_;
};

}  // namespace impel::encoding

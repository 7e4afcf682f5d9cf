// The grammar of type encodings. Any null-terminated string may be given: reading stops at its end, and
// nesting and sizes are bounded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace impel::encoding {

struct Type {
  const char* end;  // what follows it in the string
  std::size_t size;
  std::size_t alignment;
};

// Reads the qualifiers and the one type at `text`. Empty if they are malformed.
[[nodiscard]] std::optional<Type> read_type(const char* text);

[[nodiscard]] const char* skip_qualifiers(const char* text);

// Skips the frame offset that follows each type in a method's encoding.
[[nodiscard]] const char* skip_offset(const char* text);

// A member of a structure or union.
struct Member {
  const char* type;  // past the member's name, if it has one
  const char* end;
  std::uint64_t first_bit;
  std::uint64_t end_bit;
  std::size_t alignment;
};

// Given "{name=members}" or "(name=members)", returns where the members start, which is at the closing
// bracket if none are listed. Null if malformed.
[[nodiscard]] const char* skip_record_name(const char* text);

// Reads the member at `text`, and places it no earlier than `free_bit`. Empty if malformed.
[[nodiscard]] std::optional<Member> read_member(const char* text, std::uint64_t free_bit);

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Reads the encoding of a method or block: its result's type, then each argument's, each followed by a
// number. Gives the types in turn, with their qualifiers and without the numbers. Ends early at a malformed
// one.
class SignatureReader {
 public:
  explicit SignatureReader(const char* types) : rest_(types ? types : "") {}

  [[nodiscard]] std::optional<std::string_view> next();

 private:
  const char* rest_;
};

// How many values a method with this encoding returns on the x87 stack: one for a long double, or a structure
// that holds nothing else, and two for a complex one. It is always zero on AArch64.
unsigned x87_results(const char* types);

}  // namespace impel::encoding

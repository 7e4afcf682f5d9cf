#include "encoding/type.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "abi/rules.h"

namespace impel::encoding {
namespace {

// No real type comes near these limits. Sizes below this one can be added, and counted in bits, without
// overflow.
constexpr int kMaxDepth = 128;
constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 48;

// A quoted string after '@' names the object's class, except that in a record whose members have names it
// may be the next member's name instead.
enum class Context { kPlain, kNamedMember };

std::optional<Type> read(const char* text, int depth, Context context = Context::kPlain);

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_one_of(char c, const char* set) { return c != '\0' && std::strchr(set, c) != nullptr; }

std::optional<std::uint64_t> read_number(const char*& text) {
  if (!is_digit(*text)) return {};
  std::uint64_t value = 0;
  for (; is_digit(*text); ++text) {
    value = value * 10 + (*text - '0');
    if (value > kMaxSize) return {};
  }
  return value;
}

// Null if the quote is not closed.
const char* skip_quoted(const char* text) {
  const char* closing = std::strchr(text + 1, '"');
  return closing ? closing + 1 : nullptr;
}

template <class T>
Type scalar(const char* end) {
  return {end, sizeof(T), alignof(T)};
}

// clang writes nothing at all for a vector, so "^" and "[4]" can be whole types.
std::optional<Type> read_or_nothing(const char* text, int depth, Context context) {
  if (*text == '\0' || is_digit(*text) || is_one_of(*text, "]})>\",")) return Type{text, 0, 1};
  return read(text, depth, context);
}

// After '@': nothing, a quoted class, or '?' for a block, which may have its signature in angle brackets.
std::optional<Type> read_object(const char* text, int depth, Context context) {
  if (*text == '"') {
    const char* after = skip_quoted(text);
    if (!after) return {};
    if (context == Context::kPlain || is_one_of(*after, "\"})")) text = after;
  } else if (*text == '?' && *++text == '<') {
    for (++text; *text != '>';) {
      const std::optional<Type> part = read(text, depth);
      if (!part) return {};
      text = part->end;
    }
    ++text;
  }
  return scalar<void*>(text);
}

std::optional<Type> read_array(const char* text, int depth) {
  const std::optional<std::uint64_t> count = read_number(text);
  if (!count) return {};
  const std::optional<Type> element = read_or_nothing(text, depth, Context::kPlain);
  if (!element || *element->end != ']') return {};
  if (element->size != 0 && *count > kMaxSize / element->size) return {};
  return Type{element->end + 1, *count * element->size, element->alignment};
}

// GCC's form, after '!': "[size,alignment element]".
std::optional<Type> read_vector(const char* text, int depth) {
  if (*text++ != '[') return {};
  const std::optional<std::uint64_t> size = read_number(text);
  if (!size || *text++ != ',') return {};
  const std::optional<std::uint64_t> alignment = read_number(text);
  if (!alignment || !std::has_single_bit(*alignment)) return {};
  const std::optional<Type> element = read(text, depth);
  if (!element || *element->end != ']') return {};
  return Type{element->end + 1, *size, *alignment};
}

struct BitField {
  Type storage;
  std::optional<std::uint64_t> position;
  std::uint64_t width;
};

// After 'b': position, type and width, as this ABI has it, or only a width, as Apple's does.
std::optional<BitField> read_bit_field(const char* text) {
  const std::optional<std::uint64_t> first = read_number(text);
  if (!first) return {};
  if (!is_one_of(text[0], "BcCsSiIlLqQtT") || !is_digit(text[1])) {
    return BitField{*first > 32 ? scalar<std::uint64_t>(text) : scalar<unsigned>(text), {}, *first};
  }
  Type storage = *read(text, 0);
  const std::optional<std::uint64_t> width = read_number(storage.end);
  if (!width) return {};
  return BitField{storage, first, *width};
}

std::optional<Member> place_bit_field(const char* text, std::uint64_t free_bit) {
  const std::optional<BitField> field = read_bit_field(text + 1);
  if (!field) return {};
  const std::uint64_t unit = field->storage.size * 8;
  const bool fits = field->width != 0 && free_bit % unit + field->width <= unit;
  const std::uint64_t first = field->position.value_or(fits ? free_bit : round_up(free_bit, unit));
  return Member{text, field->storage.end, first, first + field->width,
                field->width != 0 ? field->storage.alignment : 1};
}

std::optional<Member> place_member(const char* text, std::uint64_t free_bit, int depth) {
  const Context context = *text == '"' ? Context::kNamedMember : Context::kPlain;
  if (context == Context::kNamedMember && !(text = skip_quoted(text))) return {};
  if (*text == 'b') return place_bit_field(text, free_bit);
  const std::optional<Type> type =
      context == Context::kNamedMember ? read_or_nothing(text, depth, context) : read(text, depth);
  if (!type) return {};
  const std::size_t alignment =
      rules::kLimitsMemberAlignment ? std::min<std::size_t>(type->alignment, 16) : type->alignment;
  const std::uint64_t first = round_up(free_bit, alignment * 8);
  return Member{text, type->end, first, first + type->size * 8, alignment};
}

std::optional<Type> read_record(const char* text, int depth) {
  const bool is_union = *text == '(';
  std::uint64_t bits = 0;
  std::size_t alignment = 1;
  if (!(text = skip_record_name(text))) return {};
  while (*text != (is_union ? ')' : '}')) {
    const std::optional<Member> member = place_member(text, is_union ? 0 : bits, depth);
    if (!member || member->end_bit > kMaxSize * 8) return {};
    bits = std::max(bits, member->end_bit);
    alignment = std::max(alignment, member->alignment);
    text = member->end;
  }
  return Type{text + 1, round_up(bits, alignment * 8) / 8, alignment};
}

// _Atomic pads a small type to a power of two, and aligns it to its size.
Type as_atomic(Type type) {
  if (type.size != 0 && type.size <= 16) type.alignment = type.size = std::bit_ceil(type.size);
  return type;
}

std::optional<Type> read(const char* text, int depth, Context context) {
  if (++depth > kMaxDepth) return {};
  text = skip_qualifiers(text);
  const char* rest = text + 1;
  switch (*text) {
    case 'B':
    case 'c':
    case 'C':
      return scalar<char>(rest);
    case 's':
    case 'S':
      return scalar<short>(rest);
    case 'i':
    case 'I':
      return scalar<int>(rest);
    case 'l':
    case 'L':
    case 'q':
    case 'Q':
      return scalar<long>(rest);
    case 't':
    case 'T':
      return scalar<__int128_t>(rest);
    case 'f':
      return scalar<float>(rest);
    case 'd':
      return scalar<double>(rest);
    case 'D':
      return scalar<long double>(rest);
    case '#':
    case ':':
    case '*':
    case '%':
      return scalar<void*>(rest);
    case 'v':
    case '?':
    case ' ':  // what clang writes for _Float16 and other types that have no letter
      return Type{rest, 0, 1};
    case '@':
      return read_object(rest, depth, context);
    case '^':
      if (auto pointee = read_or_nothing(rest, depth, context)) return scalar<void*>(pointee->end);
      return {};
    case 'j':
      if (auto part = read(rest, depth); part && part->size <= sizeof(long double)) {
        return Type{part->end, part->size * 2, part->alignment};
      }
      return {};
    case 'A':
      if (auto value = read(rest, depth, context)) return as_atomic(*value);
      return {};
    case 'b':
      if (auto field = read_bit_field(rest)) return field->storage;
      return {};
    case '[':
      return read_array(rest, depth);
    case '!':
      return read_vector(rest, depth);
    case '{':
    case '(':
      return read_record(text, depth);
    default:
      return {};
  }
}

}  // namespace

std::optional<Type> read_type(const char* text) { return read(text, 0); }

std::optional<Member> read_member(const char* text, std::uint64_t free_bit) {
  return place_member(text, free_bit, 0);
}

const char* skip_qualifiers(const char* text) { return text + std::strspn(text, "rnNoORV|"); }

const char* skip_offset(const char* text) {
  text += std::strspn(text, "+-");
  return text + std::strspn(text, "0123456789");
}

const char* skip_record_name(const char* text) {
  const char closing = *text == '(' ? ')' : '}';
  // A C++ name can hold brackets of its own, as "function<void (int)>" does.
  std::size_t open = 0;
  for (++text; *text != '\0'; ++text) {
    if (*text == '=') return text + 1;
    if (*text == closing && open == 0) return text;
    if (*text == '(' || *text == '{') ++open;
    if ((*text == ')' || *text == '}') && open > 0) --open;
  }
  return nullptr;
}

std::optional<std::string_view> SignatureReader::next() {
  const char* start = rest_;
  // clang writes no type for a vector, so a method that returns one starts with a number.
  if (rest_ = skip_offset(start); rest_ != start) return std::string_view{start, start};
  const std::optional<Type> type = read_type(start);
  if (!type) return {};
  rest_ = skip_offset(type->end);
  return std::string_view{start, type->end};
}

unsigned x87_results([[maybe_unused]] const char* types) {
#ifdef __x86_64__
  const char* type = skip_qualifiers(types);
  if (type[0] == _C_COMPLEX && type[1] == _C_LNG_DBL) return 2;
  const char* first_member = type;
  while (first_member != nullptr && *first_member == _C_STRUCT_B)
    first_member = skip_record_name(first_member);
  if (first_member == nullptr || *first_member != _C_LNG_DBL) return 0;
  const std::optional<Type> whole = read_type(type);
  return whole && whole->size == sizeof(long double) ? 1 : 0;
#else
  return 0;
#endif
}

}  // namespace impel::encoding

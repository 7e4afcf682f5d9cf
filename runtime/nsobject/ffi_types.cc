// libffi knows no unions, bit-fields, arrays or 128-bit integers. But a calling convention cares only which
// bytes of a value are floating-point, so every aggregate is described as a flat structure that travels the
// same way.
#include "nsobject/ffi_types.h"

#include <objc/encoding.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace impel {
namespace {

// Neither architecture passes anything larger in registers: four long doubles.
constexpr std::size_t kLargestInRegisters = 64;

ffi_type* scalar(char code) {
  switch (code) {
    case 'c':
      return &ffi_type_sint8;
    case 'B':
    case 'C':
      return &ffi_type_uint8;
    case 's':
      return &ffi_type_sint16;
    case 'S':
      return &ffi_type_uint16;
    case 'i':
      return &ffi_type_sint32;
    case 'I':
      return &ffi_type_uint32;
    case 'l':
    case 'q':
      return &ffi_type_sint64;
    case 'L':
    case 'Q':
      return &ffi_type_uint64;
    case 'f':
      return &ffi_type_float;
    case 'd':
      return &ffi_type_double;
    case 'D':
      return &ffi_type_longdouble;
    default:
      return std::strchr("@#:*%^", code) ? &ffi_type_pointer : nullptr;
  }
}

// A scalar somewhere inside an aggregate.
struct Leaf {
  std::size_t offset;
  std::size_t size;
  ffi_type* floating;  // null for an integer or a pointer
};

struct Contents {
  std::vector<Leaf> leaves;
  // A member that gcc and clang treat differently when they choose x86-64's registers, if there is one.
  const char* disputed = nullptr;
};

bool is_empty_bit_field(const char* type) {
  if (*type != _C_BFLD) return false;
  const char* end = objc_skip_typespec(type);
  return end[-1] == '0' && !std::isdigit(end[-2]);
}

void collect_leaves(const char* type, std::size_t offset, Contents& contents) {
  type = objc_skip_type_qualifiers(type);
  const std::size_t size = objc_sizeof_type(type);
  if (*type == ' ' || *type == '!')
    throw std::invalid_argument{"libffi cannot pass a vector or a half-precision number"};
  if (*type == 'A' && size == 0)
    throw std::invalid_argument{"it does not give the size of an _Atomic structure"};
  if (*type == 'A') contents.disputed = "an _Atomic member";
  if (std::strncmp(type, "[0", 2) == 0) contents.disputed = "an array of no length";
  if (*type == _C_STRUCT_B || *type == _C_UNION_B) {
    objc_struct_layout layout;
    objc_layout_structure(type, &layout);
    while (objc_layout_structure_next_member(&layout)) {
      unsigned member_offset;
      const char* member;
      objc_layout_structure_get_info(&layout, &member_offset, nullptr, &member);
      if (*type == _C_UNION_B && is_empty_bit_field(member)) contents.disputed = "a bit-field of no width";
      collect_leaves(member, offset + member_offset, contents);
    }
  } else if (*type == _C_ARY_B || *type == _C_COMPLEX) {
    const char* element = type + 1 + std::strspn(type + 1, "0123456789");
    const std::size_t step = objc_sizeof_type(element);
    for (std::size_t at = 0; at < std::min(size, kLargestInRegisters); at += step)
      collect_leaves(element, offset + at, contents);
  } else if (size != 0 && !is_empty_bit_field(type)) {
    // A bit-field never crosses a word, so it is enough to record its first byte.
    contents.leaves.push_back(
        {offset, *type == _C_BFLD ? 1 : size, std::strchr("fdD", *type) ? scalar(*type) : nullptr});
  }
}

// The one floating-point type that all the leaves have, if there is one.
ffi_type* common_floating_type(const std::vector<Leaf>& leaves) {
  ffi_type* first = leaves.empty() ? nullptr : leaves.front().floating;
  return std::ranges::all_of(leaves, [&](const Leaf& leaf) { return leaf.floating == first; }) ? first
                                                                                               : nullptr;
}

}  // namespace

ffi_type* FfiTypes::argument(const char* type) {
  // A parameter that is declared as an array is a pointer.
  return *objc_skip_type_qualifiers(type) == _C_ARY_B ? &ffi_type_pointer : describe(type, false);
}

ffi_type* FfiTypes::result(const char* type) {
  ffi_type* described = describe(type, true);
  return described ? described : &ffi_type_void;
}

ffi_type* FfiTypes::describe(const char* type, bool is_result) {
  type = objc_skip_type_qualifiers(type);
  if (*type == 'A' && scalar(type[1])) ++type;  // _Atomic
  if (ffi_type* simple = scalar(*type)) return simple;
  if (std::strncmp(type, "jD", 2) == 0) return &ffi_type_complex_longdouble;
  return describe_aggregate(type, is_result);
}

ffi_type* FfiTypes::describe_aggregate(const char* type, [[maybe_unused]] bool is_result) {
  const std::size_t size = objc_sizeof_type(type);
  Contents contents;
  collect_leaves(type, 0, contents);
  if (size == 0) return nullptr;
  const std::vector<Leaf>& leaves = contents.leaves;
  ffi_type* const floating = common_floating_type(leaves);

  // libffi keeps a size that is already set. With these elements, the value is integers or is in memory.
  Aggregate& flat = aggregates_.emplace_back();
  flat.elements = {&ffi_type_uint8};
  flat.type = {size, static_cast<unsigned short>(objc_alignof_type(type)), FFI_TYPE_STRUCT,
               flat.elements.data()};

#if defined(__aarch64__)
  if (floating && size <= 4 * floating->size)
    std::fill_n(flat.elements.begin(), size / floating->size, floating);
#elif defined(__x86_64__)
  if (size > 16) return &flat.type;
  if (contents.disputed) {
    throw std::invalid_argument{std::string{"compilers differ in how they pass a small value with "} +
                                contents.disputed};
  }
  if (floating == &ffi_type_longdouble) return floating;
  for (std::size_t start = 0; start < size; start += 8) {
    bool has_integer = false;
    bool has_long_double = false;
    for (const Leaf& leaf : leaves) {
      if (leaf.offset >= start + 8 || leaf.offset + leaf.size <= start) continue;
      has_integer |= !leaf.floating;
      has_long_double |= leaf.floating == &ffi_type_longdouble;
    }
    if (has_long_double && !has_integer) {
      // An aggregate that mixes a long double with another type is passed and returned in memory.
      if (!is_result) return &ffi_type_longdouble;
      flat.type.size = kLargestInRegisters;
      break;
    }
    flat.elements[start / 8] = has_integer        ? &ffi_type_uint64
                               : size - start > 4 ? &ffi_type_double
                                                  : &ffi_type_float;
  }
#endif
  return &flat.type;
}

}  // namespace impel

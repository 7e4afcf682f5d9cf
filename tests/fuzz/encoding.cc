#include <objc/encoding.h>

#include <bit>
#include <string>

#include "encoding/type.h"
#include "tests/fuzz/fuzz.h"

void impel::fuzz(std::string_view input) {
  const std::string text{input};
  const char* type = text.c_str();
  const auto is_within = [&](const char* place) { return place >= type && place <= type + text.size(); };

  require(is_within(objc_skip_typespec(type)), "skipping a type stays within the string");
  require(*type == '\0' || objc_skip_argspec(type) > type, "skipping an argument makes progress");
  require(std::has_single_bit(objc_alignof_type(type)), "an alignment is a power of two");
  require(objc_aligned_size(type) >= objc_sizeof_type(type), "rounding a size does not overflow");

  objc_struct_layout layout;
  objc_layout_structure(type, &layout);
  while (objc_layout_structure_next_member(&layout)) {
    const char* member = nullptr;
    objc_layout_structure_get_info(&layout, nullptr, nullptr, &member);
    require(is_within(member), "a member lies within the string");
  }

  encoding::SignatureReader signature{type};
  for (std::size_t parts = 1; const auto part = signature.next(); ++parts) {
    require(is_within(part->data() + part->size()), "an argument lies within the string");
    require(parts <= text.size(), "reading a signature makes progress");
  }
}

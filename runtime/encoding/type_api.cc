// The functions of <objc/encoding.h> that take a type.
#include <objc/encoding.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "abi/rules.h"
#include "encoding/type.h"

using namespace impel::encoding;

namespace {

Type read_leniently(const char* text) {
  if (!text) return {nullptr, 0, 1};
  if (impel::rules::kReadsGccTypes) {
    if (const char* name_end = *text == '"' ? std::strchr(text + 1, '"') : nullptr) text = name_end + 1;
    if (*text == _C_VOID) return {text + 1, 1, 1};
  }
  if (const std::optional<Type> type = read_type(text)) return *type;
  return {text + std::strlen(text), 0, 1};
}

// In a layout, `prev_type` is the current member and `type` the next. `record_size` counts the bits before
// the current member's place was chosen.
std::optional<Member> current_member(const objc_struct_layout& layout) {
  if (!layout.prev_type) return {};
  return read_member(layout.prev_type, layout.record_size);
}

}  // namespace

const char* objc_skip_type_qualifiers(const char* type) { return type ? skip_qualifiers(type) : nullptr; }

const char* objc_skip_typespec(const char* type) { return read_leniently(type).end; }

const char* objc_skip_argspec(const char* type) {
  return type ? skip_offset(read_leniently(type).end) : nullptr;
}

size_t objc_sizeof_type(const char* type) { return read_leniently(type).size; }

size_t objc_alignof_type(const char* type) { return read_leniently(type).alignment; }

size_t objc_aligned_size(const char* type) {
  const Type read = read_leniently(type);
  return round_up(read.size, read.alignment);
}

size_t objc_promoted_size(const char* type) { return round_up(read_leniently(type).size, sizeof(void*)); }

unsigned objc_get_type_qualifiers(const char* type) {
  unsigned flags = 0;
  for (const char* end = objc_skip_type_qualifiers(type); type != end; ++type) {
    if (*type == _C_CONST) flags |= _F_CONST;
    if (*type == _C_IN) flags |= _F_IN;
    if (*type == _C_OUT) flags |= _F_OUT;
    if (*type == _C_INOUT) flags |= _F_INOUT;
    if (*type == _C_BYCOPY) flags |= _F_BYCOPY;
    if (*type == 'R') flags |= _F_BYREF;
    if (*type == _C_ONEWAY) flags |= _F_ONEWAY;
    if (*type == '|') flags |= _F_GCINVISIBLE;
  }
  return flags;
}

void objc_layout_structure(const char* type, objc_struct_layout* layout) {
  if (!layout) return;
  type = objc_skip_type_qualifiers(type);
  const bool is_record = type && (*type == _C_STRUCT_B || *type == _C_UNION_B);
  *layout = {.original_type = type, .type = is_record ? skip_record_name(type) : nullptr, .record_align = 1};
}

BOOL objc_layout_structure_next_member(objc_struct_layout* layout) {
  if (!layout || !layout->type) return NO;
  const std::optional<Member> previous = current_member(*layout);
  if (previous && *layout->original_type == _C_STRUCT_B) layout->record_size = previous->end_bit;

  const std::optional<Member> next = read_member(layout->type, layout->record_size);
  if (!next || next->end_bit > UINT_MAX || next->alignment > UINT_MAX) {
    layout->type = layout->prev_type = nullptr;
    return NO;
  }
  layout->prev_type = layout->type;
  layout->type = next->end;
  layout->record_align = std::max<unsigned>(layout->record_align, next->alignment);
  return YES;
}

void objc_layout_structure_get_info(objc_struct_layout* layout, unsigned* offset, unsigned* alignment,
                                    const char** type) {
  const std::optional<Member> member = layout ? current_member(*layout) : std::nullopt;
  if (offset) *offset = member ? member->first_bit / 8 : 0;
  if (alignment)
    *alignment = !member                                     ? 1
                 : impel::rules::kLayoutGivesRecordAlignment ? layout->record_align
                                                             : member->alignment;
  if (type) *type = member ? member->type : nullptr;
}

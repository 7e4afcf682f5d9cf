// Reading type encodings. Any string is safe: a malformed type has size 0, and skipping it reaches the
// string's end.
#ifndef IMPEL_OBJC_ENCODING_H
#define IMPEL_OBJC_ENCODING_H

#include <objc/runtime.h>

// What follows the qualifiers in front of a type.
IMPEL_API const char* objc_skip_type_qualifiers(const char* type);
// What follows one type.
IMPEL_API const char* objc_skip_typespec(const char* type);
// What follows one type and its frame offset.
IMPEL_API const char* objc_skip_argspec(const char* type);

// The type's size in bytes.
IMPEL_API size_t objc_sizeof_type(const char* type);
// The type's alignment in bytes.
IMPEL_API size_t objc_alignof_type(const char* type);
// The size, rounded up to the type's alignment.
IMPEL_API size_t objc_aligned_size(const char* type);
// The size, rounded up to a whole number of words.
IMPEL_API size_t objc_promoted_size(const char* type);

// The qualifiers in front of a type, as a sum of these flags.
IMPEL_API unsigned objc_get_type_qualifiers(const char* type);
#define _F_CONST 0x01
#define _F_IN 0x01
#define _F_OUT 0x02
#define _F_INOUT 0x03
#define _F_BYCOPY 0x04
#define _F_BYREF 0x08
#define _F_ONEWAY 0x10
#define _F_GCINVISIBLE 0x20

// The method's selector with its types.
IMPEL_API SEL method_getTypedSelector_np(Method method);
// Another name for method_getNumberOfArguments().
IMPEL_API unsigned method_get_number_of_arguments(Method method);

// A walk over a structure's members. The fields are the runtime's.
struct objc_struct_layout {
  const char* original_type;
  const char* type;
  const char* prev_type;
  unsigned int record_size;
  unsigned int record_align;
};

// Starts before the first member.
IMPEL_API void objc_layout_structure(const char* type, struct objc_struct_layout* layout);
// NO after the last member.
IMPEL_API BOOL objc_layout_structure_next_member(struct objc_struct_layout* layout);
// Describes the current member. Any of the three results may be null.
IMPEL_API void objc_layout_structure_get_info(struct objc_struct_layout* layout, unsigned int* offset,
                                              unsigned int* alignment, const char** type);

#endif

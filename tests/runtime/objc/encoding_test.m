// Type encodings, against the compiler's own idea of each type.
#import "check.h"

#include <objc/encoding.h>

struct Padded {
  signed char c;
  long double d;
  short s;
};
struct Bits {
  int a : 3;
  unsigned b : 9;
  char c;
  long long d : 40;
  int : 0;
  char e;
};
struct List {
  struct List* next;
  id objects[3];
  void (^block)(int);
  int (*function)(void);
};
union Either {
  char bytes[9];
  int number;
  struct Bits bits;
};

#define CHECK_TYPE(Type)                                   \
  CHECK(objc_sizeof_type(@encode(Type)) == sizeof(Type) && \
        objc_alignof_type(@encode(Type)) == _Alignof(Type) && *objc_skip_typespec(@encode(Type)) == '\0')

TEST(sizes_and_alignments_are_the_compilers) {
  CHECK_TYPE(bool);
  CHECK_TYPE(long);
  CHECK_TYPE(__int128_t);
  CHECK_TYPE(const char*);
  CHECK_TYPE(SEL);
  CHECK_TYPE(_Complex float);
  CHECK_TYPE(_Atomic(short));
  CHECK_TYPE(short[3][5]);
  CHECK_TYPE(struct Padded);
  CHECK_TYPE(struct Bits);
  CHECK_TYPE(struct List);
  CHECK_TYPE(struct List**);
  CHECK_TYPE(union Either);
  CHECK(objc_promoted_size("c") == 8 && objc_aligned_size("[3s]") == 6);
}

TEST(other_compilers_forms_are_read) {
  CHECK(objc_sizeof_type("{B=b3b9b30c}") == 12);
  CHECK(objc_sizeof_type("{N=\"a\"@\"b\"i\"c\"@\"NSString\"\"d\"@\"NSString\"}") == 32);
  CHECK(objc_sizeof_type("{function<void (int)>=^v(U<(anonymous)>=cq)}") == 16);
  CHECK(objc_alignof_type("![32,32f]") == 32);
  CHECK_TEXT(objc_skip_argspec("@?<v@?@\"A\">16i24"), "i24");
  CHECK(objc_get_type_qualifiers("VoR@") == (_F_ONEWAY | _F_OUT | _F_BYREF));
}

TEST(a_structures_members_can_be_walked) {
  const unsigned offsets[] = {offsetof(struct Padded, c), offsetof(struct Padded, d),
                              offsetof(struct Padded, s)};
  struct objc_struct_layout layout;
  objc_layout_structure(@encode(struct Padded), &layout);
  int count = 0;
  for (; objc_layout_structure_next_member(&layout); ++count) {
    unsigned offset, alignment;
    const char* type;
    objc_layout_structure_get_info(&layout, &offset, &alignment, &type);
    CHECK(count < 3 && offset == offsets[count] && *type == "cDs"[count] &&
          alignment == objc_alignof_type(type));
  }
  CHECK(count == 3 && !objc_layout_structure_next_member(&layout));
}

TEST(a_malformed_type_has_no_size) {
  const char* types[] = {"",
                         "z",
                         "{S=i",
                         "[3i",
                         "[i]",
                         "@\"A",
                         "@?<v",
                         "![8,3f]",
                         "b",
                         "[99999999999999999999i]",
                         "[4294967296[4294967296i]]",
                         "(U=i}"};
  for (size_t i = 0; i < sizeof types / sizeof *types; ++i) {
    CHECK(objc_sizeof_type(types[i]) == 0 && *objc_skip_typespec(types[i]) == '\0');
  }
  enum { kDepth = 1000000 };
  char* deep = calloc(kDepth + 1, 1);
  for (const char* opening = "^jA"; *opening; ++opening) {
    CHECK(objc_sizeof_type(memset(deep, *opening, kDepth)) == 0);
  }
  free(deep);
}

TEST(no_string_is_read_past_its_end) {
  const char alphabet[] = "{}()[]<>=\"@?^b!,jAr019iD";
  unsigned seed = 1;
  for (int i = 0; i < 50000; ++i) {
    const size_t length = rand_r(&seed) % 12;
    char* text = calloc(length + 1, 1);
    for (size_t k = 0; k < length; ++k) text[k] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
    const char* rest = objc_skip_argspec(text);
    CHECK(rest <= text + length && (rest > text || length == 0));
    struct objc_struct_layout layout;
    objc_layout_structure(text, &layout);
    for (size_t members = 0; objc_layout_structure_next_member(&layout);) CHECK(++members < length);
    free(text);
  }
}

TEST(encodings_that_differ_only_in_offsets_and_qualifiers_are_one_variant) {
  sel_registerTypedName_np("variant:", "c24@0:8*16");
  sel_registerTypedName_np("variant:", "c@:r*");
  const char* types;
  CHECK(sel_copyTypes_np("variant:", &types, 1) == 1);
  CHECK_TEXT(types, "c24@0:8*16");
  sel_registerTypedName_np("variant:", "c@:[3i]");
  sel_registerTypedName_np("variant:", "c@:[4i]");
  CHECK(sel_copyTypes_np("variant:", NULL, 0) == 3 && sel_copyTypedSelectors_np("variant:", NULL, 0) == 3);
}

@interface Typed : NSObject
@end
@implementation Typed
- (struct Padded)take:(NSString*)text into:(out int*)number {
  return (struct Padded){0};
}
@end

TEST(a_methods_types_can_be_read) {
  Method method = class_getInstanceMethod([Typed class], @selector(take:into:));
  CHECK(method_getNumberOfArguments(method) == 4 && method_copyArgumentType(method, 4) == NULL);
  char *result = method_copyReturnType(method), *argument = method_copyArgumentType(method, 2);
  CHECK_TEXT(result, @encode(struct Padded));
  CHECK_TEXT(argument, "@");
  free(result);
  free(argument);
  char buffer[] = "xxxxxx";
  method_getArgumentType(method, 3, buffer, 5);
  CHECK(memcmp(buffer, "o^i\0\0x", 6) == 0);
  method_getReturnType(method, buffer, 2);
  CHECK_TEXT(buffer, "{Pi");
}

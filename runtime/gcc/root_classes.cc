// The three classes that GCC's runtime provides. The common code has already made the first two, empty.
#include <cstddef>

#include "classes/protocol.h"
#include "gcc/library.h"

// A module that uses a class refers to such a symbol, so that linking fails if nothing defines the class.
IMPEL_API const int __objc_class_name_Object = 0;
IMPEL_API const int __objc_class_name_Protocol = 0;
IMPEL_API const int __objc_class_name_NXConstantString = 0;

// By this, libimpel.so knows that the process is one for GCC's runtime.
IMPEL_API const int impel_gcc_library = 0;

namespace impel::gcc {
namespace {

struct ConstantString {
  Class isa;
  const char* characters;
  unsigned length;
};

// Every ivar of these classes takes one word.
template <size_t kCount>
struct WordIvars {
  impel::IvarList list{kCount, sizeof(objc_ivar)};
  objc_ivar items[kCount]{};
  int32_t offsets[kCount]{};

  void give_to(Class cls, const std::array<std::array<const char*, 2>, kCount>& names_and_types) {
    cls->instance_size = cls->parent() != nullptr ? cls->parent()->instance_size : 0;
    for (size_t i = 0; const auto& [name, type] : names_and_types) {
      offsets[i] = static_cast<int32_t>(cls->instance_size);
      items[i] = {name, type, &offsets[i], sizeof(void*), 0};
      cls->instance_size += sizeof(void*);
      ++i;
    }
    cls->ivars = &list;
  }
};

constinit WordIvars<1> object_ivars;
constinit WordIvars<4> protocol_ivars;
constinit WordIvars<2> string_ivars;

void add(Class cls, const char* name, const char* types, auto* function) {
  class_addMethod(cls, sel_registerTypedName_np(name, types), reinterpret_cast<IMP>(function), types);
}

// Compiled code passes a receiver and a selector as types of its own, which a sanitizer would report.
#define IMPEL_METHOD __attribute__((no_sanitize("function")))

IMPEL_METHOD Class object_class(id self, SEL) { return self->isa; }
IMPEL_METHOD BOOL object_is_equal(id self, SEL, id other) { return self == other; }
IMPEL_METHOD BOOL protocol_is_equal(Protocol* self, SEL, Protocol* other) {
  return protocol_isEqual(self, other);
}
IMPEL_METHOD const char* string_characters(ConstantString* self, SEL) { return self->characters; }
IMPEL_METHOD unsigned string_length(ConstantString* self, SEL) { return self->length; }

}  // namespace

void define_root_classes() {
  Class object = objc_lookUpClass("Object");
  object_ivars.give_to(object, {{{"isa", "#"}}});
  add(object, "class", "#16@0:8", object_class);
  add(object, "isEqual:", "C24@0:8@16", object_is_equal);

  Class protocol = objc_lookUpClass("Protocol");
  protocol_ivars.give_to(protocol, {{{"protocol_name", "*"},
                                     {"protocol_list", "^{objc_protocol_list=}"},
                                     {"instance_methods", "^{objc_method_description_list=}"},
                                     {"class_methods", "^{objc_method_description_list=}"}}});
  add(protocol, "isEqual:", "C24@0:8@16", protocol_is_equal);

  Class string = objc_allocateClassPair(object, "NXConstantString", 0);
  string_ivars.give_to(string, {{{"c_string", "*"}, {"len", "I"}}});
  add(string, "cString", "r*16@0:8", string_characters);
  add(string, "length", "I16@0:8", string_length);
  objc_registerClassPair(string);
}

}  // namespace impel::gcc

// Attaching categories from C, as the loader does for compiled ones.
#ifndef IMPEL_CATEGORY_H
#define IMPEL_CATEGORY_H

#include <impel/export.h>
#include <stdbool.h>
#include <stddef.h>

struct objc_class;
struct objc_selector;

typedef struct impel_method {
  const struct objc_selector* name;
  void (*implementation)(void);  // an IMP
  const char* types;
} impel_method;

typedef struct impel_property {
  const char* name;
  const char* attributes;  // as property_getAttributes() returns them: "T@,&,N"
} impel_property;

typedef struct impel_category {
  const char* name;
  const impel_method* methods;
  size_t method_count;
  const impel_method* class_methods;
  size_t class_method_count;
  const impel_property* properties;
  size_t property_count;
  void* const* protocols;  // each a Protocol*
  size_t protocol_count;
} impel_category;

// Puts the categories in front of what `cls` has, the last one first. Other threads may be sending: they see
// all of this call's methods or none. Everything is copied, and freed when the class is disposed of.
// False, and no change, if `cls` is null or a metaclass, or if a name, implementation or protocol is null.
IMPEL_API bool impel_attach_categories(struct objc_class* cls, const impel_category* categories,
                                       size_t count);

#endif

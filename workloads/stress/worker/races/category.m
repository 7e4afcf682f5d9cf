// The category that compiled_categories.cc loads, many times over. It writes the class's real name and a
// version into each copy. Each method answers as that version of a group's method would.
#include "category.h"

static const volatile unsigned long long version = IMPEL_CATEGORY_VERSION_MARK;

// Under GCC's ABI a category refers to this symbol, which a compiled class would define.
const char __objc_class_name_Root_XXXXXX = 0;

__attribute__((objc_root_class))
@interface Root_XXXXXX
@end

#define ANSWER(n) \
  (unsigned)compiled##n { return (unsigned)version + n * IMPEL_CATEGORY_BODY_SPACING; }

// clang-format off
@implementation Root_XXXXXX (Stress)
- ANSWER(0)
- ANSWER(1)
- ANSWER(2)
- ANSWER(3)
+ ANSWER(4)
+ ANSWER(5)
@end
    // clang-format on

// Typed selectors, under the names that GCC's runtime has for them.
#include <vector>

#include "base/copy_list.h"
#include "gcc/library.h"

using namespace impel;

SEL sel_registerName(const char* name) {
  return name != nullptr ? gcc::services.first_untyped_selector(name, true) : nullptr;
}

SEL sel_getUid(const char* name) { return sel_registerName(name); }

IMPEL_API SEL sel_registerTypedName(const char* name, const char* types) {
  return types != nullptr ? sel_registerTypedName_np(name, types) : sel_registerName(name);
}

IMPEL_API const char* sel_getTypeEncoding(SEL selector) { return sel_getType_np(selector); }

IMPEL_API SEL sel_getTypedSelector(const char* name) {
  SEL only = nullptr;
  return sel_copyTypedSelectors_np(name, &only, 1) == 1 ? only : nullptr;
}

IMPEL_API SEL* sel_copyTypedSelectorList(const char* name, unsigned* count) {
  // A name never loses a selector, so the second call fills the list.
  std::vector<SEL> all(sel_copyTypedSelectors_np(name, nullptr, 0));
  sel_copyTypedSelectors_np(name, all.data(), all.size());
  if (SEL untyped = name != nullptr ? gcc::services.first_untyped_selector(name, false) : nullptr)
    all.push_back(untyped);
  return copy_list(all, count);
}

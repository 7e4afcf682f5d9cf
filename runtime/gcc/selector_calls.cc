// Typed selectors, under the names that GCC's runtime has for them.
#include <algorithm>
#include <vector>

#include "base/copy_list.h"
#include "gcc/definitions.h"
#include "selectors/alike.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

// The name's typed selectors, newest first, leaving out those that are like an older one.
std::vector<SEL> typed_variants(const char* name) {
  if (name == nullptr) return {};
  std::vector<SEL> variants = typed_selectors(name);
  std::erase_if(variants, [](SEL each) { return selector_with_types_like(*each, each->types) != each; });
  std::ranges::reverse(variants);
  return variants;
}

}  // namespace

SEL sel_registerName(const char* name) {
  return name != nullptr ? gcc::first_untyped_selector(name, true) : nullptr;
}

SEL sel_getUid(const char* name) { return sel_registerName(name); }

IMPEL_API SEL sel_registerTypedName(const char* name, const char* types) {
  if (name == nullptr || types == nullptr) return sel_registerName(name);
  SEL present = selector_with_types_like(*register_selector(name), types);
  return present != nullptr ? present : sel_registerTypedName_np(name, types);
}

IMPEL_API const char* sel_getTypeEncoding(SEL selector) { return sel_getType_np(selector); }

IMPEL_API SEL sel_getTypedSelector(const char* name) {
  const std::vector<SEL> variants = typed_variants(name);
  return variants.size() == 1 ? variants.front() : nullptr;
}

IMPEL_API SEL* sel_copyTypedSelectorList(const char* name, unsigned* count) {
  std::vector<SEL> all = typed_variants(name);
  if (SEL untyped = name != nullptr ? gcc::first_untyped_selector(name, false) : nullptr)
    all.push_back(untyped);
  return copy_list(all, count);
}

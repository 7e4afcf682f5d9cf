// Typed selectors, under the names that GCC's runtime has for them.
#include <algorithm>
#include <cstring>
#include <vector>

#include "base/copy_list.h"
#include "gcc/definitions.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

// Whether the two differ only in their numbers and qualifiers.
bool are_alike(const char* first, const char* second) {
  for (;; ++first, ++second) {
    for (const char** text : {&first, &second}) *text += std::strspn(*text, "+0123456789rnNoORV|");
    if (*first != *second || *first == '\0') return *first == *second;
  }
}

SEL with_types_like(const std::vector<SEL>& selectors, const char* types) {
  const auto found =
      std::ranges::find_if(selectors, [types](SEL each) { return are_alike(each->types, types); });
  return found != selectors.end() ? *found : nullptr;
}

// The name's typed selectors, leaving out those that are like an older one.
std::vector<SEL> typed_variants(const char* name) {
  std::vector<SEL> variants;
  if (name == nullptr) return variants;
  for (SEL each : typed_selectors(name)) {
    if (with_types_like(variants, each->types) == nullptr) variants.push_back(each);
  }
  return variants;
}

}  // namespace

SEL sel_registerName(const char* name) {
  return name != nullptr ? gcc::first_untyped_selector(name, true) : nullptr;
}

SEL sel_getUid(const char* name) { return sel_registerName(name); }

IMPEL_API SEL sel_registerTypedName(const char* name, const char* types) {
  if (name == nullptr || types == nullptr) return sel_registerName(name);
  SEL present = with_types_like(typed_selectors(name), types);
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

// The sel_ functions.
#include <impel/selector.h>

#include <algorithm>

#include "selectors/images.h"
#include "selectors/selectors.h"

using namespace impel;

SEL sel_registerName(const char* name) { return name != nullptr ? register_selector(name) : nullptr; }

SEL sel_getUid(const char* name) { return sel_registerName(name); }

SEL sel_registerTypedName_np(const char* name, const char* types) {
  return name != nullptr ? register_typed_selector(register_selector(name), types) : nullptr;
}

const char* sel_getName(SEL selector) {
  return selector != nullptr ? selector_name(selector) : "<null selector>";
}

const char* sel_getType_np(SEL selector) { return selector != nullptr ? selector_types(selector) : nullptr; }

BOOL sel_isEqual(SEL first, SEL second) {
  return first == second || (first != nullptr && second != nullptr && first->key == second->key);
}

unsigned sel_copyTypedSelectors_np(const char* name, SEL* selectors, unsigned capacity) {
  if (name == nullptr) return 0;
  const std::vector<SEL> found = typed_selectors(name);
  if (selectors != nullptr) std::copy_n(found.begin(), std::min<size_t>(capacity, found.size()), selectors);
  return found.size();
}

unsigned sel_copyTypes_np(const char* name, const char** types, unsigned capacity) {
  if (name == nullptr) return 0;
  const std::vector<SEL> found = typed_selectors(name);
  for (size_t i = 0; types != nullptr && i < capacity && i < found.size(); ++i) types[i] = found[i]->types;
  return found.size();
}

SEL impel_selector_for_code(SEL selector, const void* code) {
  return selector != nullptr ? selector_as_written_in(code, selector) : nullptr;
}

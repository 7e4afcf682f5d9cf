// The sel_ functions.
#include <impel/selector.h>

#include <algorithm>
#include <string>
#include <unordered_set>

#include "encoding/type.h"
#include "selectors/images.h"
#include "selectors/selectors.h"

using namespace impel;

namespace {

// An encoding without its frame offsets and qualifiers, which do not change how a call is made.
std::string shape_of(const char* types) {
  std::string shape;
  encoding::SignatureReader reader{types};
  while (const std::optional<std::string_view> type = reader.next()) {
    shape.append(encoding::skip_qualifiers(type->data()), type->data() + type->size());
  }
  return shape;
}

// The name's typed selectors, leaving out those that have the shape of an older one. GNUstep Base counts
// them, and forwards a message by its name alone if there is only one.
std::vector<SEL> variants_of(const char* name) {
  const std::vector<SEL> all = typed_selectors(name);
  std::vector<SEL> variants;
  std::unordered_set<std::string> seen;
  std::copy_if(all.begin(), all.end(), std::back_inserter(variants),
               [&seen](SEL selector) { return seen.insert(shape_of(selector->types)).second; });
  return variants;
}

}  // namespace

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

BOOL sel_isMapped(SEL selector) { return is_selector(selector) && selector->key != 0; }

unsigned sel_copyTypedSelectors_np(const char* name, SEL* selectors, unsigned capacity) {
  if (name == nullptr) return 0;
  const std::vector<SEL> found = variants_of(name);
  if (selectors != nullptr) std::copy_n(found.begin(), std::min<size_t>(capacity, found.size()), selectors);
  return found.size();
}

unsigned sel_copyTypes_np(const char* name, const char** types, unsigned capacity) {
  if (name == nullptr) return 0;
  const std::vector<SEL> found = variants_of(name);
  for (size_t i = 0; types != nullptr && i < capacity && i < found.size(); ++i) types[i] = found[i]->types;
  return found.size();
}

SEL impel_selector_for_code(SEL selector, const void* code) {
  return selector != nullptr ? selector_as_written_in(code, selector) : nullptr;
}

#include "selectors/alike.h"

#include <cstring>

#include "selectors/selectors.h"

namespace impel {
namespace {

// Types that do not end with an offset, such as "v@:", are like no others.
bool are_alike(const char* first, const char* second) {
  if (std::strcmp(first, second) == 0) return true;
  for (; *first != '\0' && *second != '\0'; ++first, ++second) {
    for (const char** text : {&first, &second}) *text += std::strspn(*text, "+0123456789rnNoORV|");
    if (*first != *second || *first == '\0') return *first == *second;
  }
  return false;
}

}  // namespace

SEL selector_with_types_like(const objc_selector& name, const char* types) {
  for (SEL each : typed_selectors_like(name)) {
    if (are_alike(each->types, types)) return each;
  }
  return nullptr;
}

}  // namespace impel

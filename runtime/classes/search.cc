#include "classes/search.h"

#include "cache/cache.h"
#include "classes/method_index.h"
#include "classes/setup.h"
#include "classes/version.h"

namespace impel {

Found search(Class cls, const objc_selector& selector, const ReadSection& /*section*/) {
  for (;;) {
    Found found{nullptr, cls, published_version()};
    for (; found.owner != nullptr; found.owner = found.owner->parent()) {
      found.method = find_own_method(found.owner, selector, found.version);
      if (found.method != nullptr) break;
    }
    // A change that was published during the walk may have been seen in one class and missed in another.
    const bool reached = cls->changed_in.load(std::memory_order_acquire) > found.version;
    if (!reached || published_version() == found.version) return found;
  }
}

Method find_method(Class cls, SEL selector) {
  set_up(cls);
  if (const Cached cached = impel_probe(cls, selector); cached.imp != nullptr) return cached.method;
  return search(cls, *selector, ReadSection{}).method;
}

}  // namespace impel

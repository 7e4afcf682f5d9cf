#include "classes/category.h"

#include <impel/category.h>

#include <algorithm>

#include "base/counters.h"
#include "classes/change.h"
#include "classes/members.h"
#include "classes/storage.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// One kind of item in an impel_category.
template <typename Item>
struct Part {
  const Item* impel_category::* items;
  size_t impel_category::* count;

  [[nodiscard]] std::span<const Item> of(const impel_category& category) const {
    return {category.*items, category.*count};
  }
};

constexpr Part<impel_method> kMethods{&impel_category::methods, &impel_category::method_count};
constexpr Part<impel_method> kClassMethods{&impel_category::class_methods,
                                           &impel_category::class_method_count};
constexpr Part<impel_property> kProperties{&impel_category::properties, &impel_category::property_count};
constexpr Part<void*> kProtocols{&impel_category::protocols, &impel_category::protocol_count};

bool is_whole(const impel_method& method) {
  return method.name != nullptr && method.implementation != nullptr;
}
bool is_whole(const impel_property& property) { return property.name != nullptr; }
bool is_whole(const void* protocol) { return protocol != nullptr; }

template <typename Item>
bool is_whole(const impel_category& category, Part<Item> part) {
  if (category.*part.items == nullptr) return category.*part.count == 0;
  return std::ranges::all_of(part.of(category), [](const Item& item) { return is_whole(item); });
}

void copy_item(Class /*cls*/, const impel_method& from, objc_method& to) {
  to.imp.store(reinterpret_cast<IMP>(from.implementation), std::memory_order_relaxed);
  to.selector =
      register_typed_selector(from.name, from.types != nullptr ? from.types : selector_types(from.name));
}

void copy_item(Class cls, const impel_property& from, objc_property& to) IMPEL_REQUIRES(classes_lock()) {
  to.name = own_text(cls, from.name);
  to.attributes = own_text(cls, from.attributes != nullptr ? from.attributes : "");
}

void copy_item(Class /*cls*/, void* from, Protocol*& to) { to = static_cast<Protocol*>(from); }

// One list for all the categories, the last category's items first.
template <typename List, typename Item>
List* merge(Class cls, std::span<const impel_category> categories, Part<Item> part)
    IMPEL_REQUIRES(classes_lock()) {
  size_t total = 0;
  for (const impel_category& category : categories) total += category.*part.count;
  if (total == 0) return nullptr;
  List* list = own_list<List>(cls, total);
  list->count = total;
  auto to = list->items().begin();
  for (auto category = categories.rbegin(); category != categories.rend(); ++category) {
    for (const Item& item : part.of(*category)) copy_item(cls, item, *to++);
  }
  return list;
}

void attach_merged(Class cls, const objc_category& merged, size_t categories) IMPEL_REQUIRES(classes_lock()) {
  stage_members(cls, merged);
  add_method_lists(cls, merged.instance_methods, merged.class_methods);
  count(&shared::ProcessCounters::attaches, categories);
}

}  // namespace

void attach_category(Class cls, const objc_category& category) { attach_merged(cls, category, 1); }

}  // namespace impel

using namespace impel;

bool impel_attach_categories(Class cls, const impel_category* categories, size_t count) {
  if (cls == nullptr || cls->has(kMeta | kHidden) || (categories == nullptr && count > 0)) return false;
  const std::span all{categories, count};
  for (const impel_category& category : all) {
    if (!is_whole(category, kMethods) || !is_whole(category, kClassMethods) ||
        !is_whole(category, kProperties) || !is_whole(category, kProtocols)) {
      return false;
    }
  }
  {
    Guard guard{classes_lock()};
    attach_merged(cls,
                  {.instance_methods = merge<MethodList>(cls, all, kMethods),
                   .class_methods = merge<MethodList>(cls, all, kClassMethods),
                   .protocols = merge<ProtocolList>(cls, all, kProtocols),
                   .properties = merge<PropertyList>(cls, all, kProperties)},
                  count);
  }
  reclaim_if_due();
  return true;
}

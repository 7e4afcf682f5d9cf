#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace impel {

// What the API's copy functions return: an array for free() that ends with a zeroed item, or null if empty.
template <typename Item>
Item* copy_list(const std::vector<Item>& items, unsigned* count) {
  Item* copy = items.empty() ? nullptr : static_cast<Item*>(std::calloc(items.size() + 1, sizeof(Item)));
  if (copy != nullptr) std::copy(items.begin(), items.end(), copy);
  if (count != nullptr) *count = copy != nullptr ? items.size() : 0;
  return copy;
}

}  // namespace impel

#include "workloads/model/class_usage.h"

#include <algorithm>
#include <tuple>

namespace impel {

std::vector<ClassUsage> largest_classes(std::vector<ClassUsage> all, std::uint64_t ClassUsage::* figure) {
  constexpr std::size_t kListed = 10;
  std::erase_if(all, [&](const ClassUsage& usage) { return usage.*figure == 0; });
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), kListed));
  std::ranges::partial_sort(all, end, [&](const ClassUsage& a, const ClassUsage& b) {
    return std::tie(b.*figure, a.name) < std::tie(a.*figure, b.name);
  });
  all.erase(end, all.end());
  return all;
}

}  // namespace impel

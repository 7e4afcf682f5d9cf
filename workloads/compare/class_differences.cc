#include "workloads/compare/class_differences.h"

#include <algorithm>
#include <map>

namespace impel {

std::vector<ClassDifference> largest_differences(std::span<const ClassUsage> side,
                                                 std::span<const ClassUsage> first_side) {
  constexpr std::size_t kListedForEachCount = 5;
  std::map<std::string_view, ClassDifference> by_name;
  for (const auto& [classes, sign] : {std::pair{side, 1}, {first_side, -1}}) {
    for (const ClassUsage& usage : classes) {
      ClassDifference& difference = by_name.try_emplace(usage.name, usage.name).first->second;
      difference.misses += sign * static_cast<std::int64_t>(usage.misses);
      difference.probes += sign * static_cast<std::int64_t>(usage.probes.value_or(0));
      difference.bytes += sign * static_cast<std::int64_t>(usage.bytes);
    }
  }

  std::vector<ClassDifference> all, listed;
  for (const auto& [name, difference] : by_name) all.push_back(difference);
  for (const auto count : {&ClassDifference::misses, &ClassDifference::probes, &ClassDifference::bytes}) {
    std::ranges::sort(all, {}, [&](const ClassDifference& each) {
      return std::pair{-std::abs(each.*count), std::string_view{each.name}};
    });
    for (const ClassDifference& each : std::span{all}.first(std::min(all.size(), kListedForEachCount))) {
      if (each.*count != 0 && std::ranges::count(listed, each.name, &ClassDifference::name) == 0)
        listed.push_back(each);
    }
  }
  return listed;
}

}  // namespace impel

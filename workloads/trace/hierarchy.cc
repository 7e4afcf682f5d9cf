#include "workloads/trace/hierarchy.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "workloads/trace/trace.h"

namespace impel {
namespace {

using Lists = std::vector<std::vector<std::uint32_t>>;

// Every unplaced class has an unplaced descendant, so following them must lead into a cycle.
Descent descent_on_cycle(const Lists& descendants, const std::vector<std::size_t>& waiting) {
  auto cls = static_cast<std::uint32_t>(std::ranges::max_element(waiting) - waiting.begin());
  std::vector<bool> seen(waiting.size());
  while (true) {
    seen[cls] = true;
    const auto below =
        *std::ranges::find_if(descendants[cls], [&](auto other) { return waiting[other] > 0; });
    if (seen[below]) return {below, cls};
    cls = below;
  }
}

}  // namespace

// Classes are placed from the bottom up, and each becomes the superclass of the top of every tree that holds
// one of its descendants. This is the elimination tree of sparse matrix factorisation.
std::variant<std::vector<std::uint32_t>, Descent> infer_superclasses(std::size_t class_count,
                                                                     std::span<const Descent> descents) {
  Lists ancestors(class_count);
  Lists descendants(class_count);
  std::vector<std::size_t> waiting(class_count);
  for (const auto& [cls, ancestor] : descents) {
    ancestors[cls].push_back(ancestor);
    descendants[ancestor].push_back(cls);
    ++waiting[ancestor];
  }

  using Ready = std::pair<std::size_t, std::uint32_t>;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
  for (std::uint32_t cls = 0; cls < class_count; ++cls) {
    if (waiting[cls] == 0) ready.emplace(0, cls);
  }

  std::vector<std::uint32_t> superclasses(class_count, Trace::kNoClass);
  std::vector<std::uint32_t> shortcuts(class_count, Trace::kNoClass);  // to the top, as last known
  std::size_t placed = 0;
  for (; !ready.empty(); ++placed) {
    const auto cls = ready.top().second;
    ready.pop();
    for (auto below : descendants[cls]) {
      while (below != cls) {
        if (shortcuts[below] == Trace::kNoClass) shortcuts[below] = superclasses[below] = cls;
        below = std::exchange(shortcuts[below], cls);
      }
    }
    for (const auto above : ancestors[cls]) {
      if (--waiting[above] == 0) ready.emplace(descendants[above].size(), above);
    }
  }
  if (placed < class_count) return descent_on_cycle(descendants, waiting);
  return superclasses;
}

}  // namespace impel

// Rebuilding a class hierarchy from a log that names only receivers and implementers.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace impel {

// `ancestor` is somewhere above `cls`.
struct Descent {
  std::uint32_t cls;
  std::uint32_t ancestor;
  auto operator<=>(const Descent&) const = default;
};

// Each class's superclass (or Trace::kNoClass) in a forest where every descent holds. Where they leave the
// order of two ancestors open, the one that more classes descend from is put higher. If they contradict each
// other, the result is one of them that lies on a cycle.
[[nodiscard]] std::variant<std::vector<std::uint32_t>, Descent> infer_superclasses(
    std::size_t class_count, std::span<const Descent> descents);

}  // namespace impel

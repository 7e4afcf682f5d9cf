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

// Returns each class's superclass (or Trace::kNoClass) in a forest that satisfies every descent. If the
// descents leave the order of two ancestors open, the one with more descendants is put higher. If the
// descents contradict each other, returns one that lies on a cycle.
[[nodiscard]] std::variant<std::vector<std::uint32_t>, Descent> infer_superclasses(
    std::size_t class_count, std::span<const Descent> descents);

}  // namespace impel

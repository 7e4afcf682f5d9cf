#include "workloads/model/result.h"

#include <fmt/core.h>

#include <cmath>

#include "workloads/input/units.h"

namespace impel {

bool Limitation::changes_the_work() const {
  return feature != "cache statistics" && !threshold_named_in(feature);
}

std::optional<Limitation> Pace::shortfall() const {
  constexpr double kEnough = 0.95;
  if (static_cast<double>(done) >= kEnough * static_cast<double>(due)) return std::nullopt;
  const double reached = static_cast<double>(done) / static_cast<double>(due);
  return Limitation{role + " rate", false,
                    fmt::format("it reached only {:g}% of its rate of {} per second",
                                std::floor(reached * (reached < 0.1 ? 1000 : 100)) / (reached < 0.1 ? 10 : 1),
                                format_count(rate)),
                    reached};
}

}  // namespace impel

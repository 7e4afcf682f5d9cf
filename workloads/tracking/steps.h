// Finding where a noisy series moves from one level to another.
#pragma once

#include <boost/describe/class.hpp>
#include <span>
#include <vector>

namespace impel {

struct Step {
  std::size_t at = 0;  // the first value at the new level
  double before = 0;   // the medians of the two levels
  double after = 0;
  std::size_t earliest = 0;  // the noise allows any place between these two
  std::size_t latest = 0;
  bool is_confirmed = true;  // false if only the last value is at the new level
};
BOOST_DESCRIBE_STRUCT(Step, (), (at, before, after, earliest, latest, is_confirmed))

// Every change, for values without noise.
[[nodiscard]] std::vector<Step> exact_steps(std::span<const double> values);

// For a program's counts, which need not repeat exactly. A step is a move of 1% or more from the current
// level. The threshold is higher if the values wander up and down, but never above 10%.
[[nodiscard]] std::vector<Step> count_steps(std::span<const double> values);

// For positive values, whose noise is at least `least_noise`, as a standard deviation and a fraction of the
// value. A lone value that strays is no step, and neither is a change of less than `least_step`.
[[nodiscard]] std::vector<Step> noisy_steps(std::span<const double> values, double least_noise,
                                            double least_step);

}  // namespace impel

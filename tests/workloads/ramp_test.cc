// The search for a ramp's limit, against sides whose limits are known.
#include <gmock/gmock.h>

#include "workloads/ramp/search.h"

namespace impel {
namespace {

// `capacity(side, step)` is the most that a side can achieve in that step.
Ramp simulated_ramp(std::size_t sides, auto capacity) {
  const LoadSearch search{.first = 1000, .least = 10, .most = 1e9};
  Ramp ramp{.role = "attach", .rows = std::vector<RampRow>(sides)};
  for (int number = 0; const auto load = search.next(ramp.rows); ++number) {
    if (number > 200) throw std::logic_error{"the search does not end"};
    for (std::size_t side = 0; side < sides; ++side) {
      std::vector<RampStep>& steps = ramp.rows[side].steps;
      const double achieved = std::min<double>(*load, capacity(side, number));
      const auto earlier = std::ranges::find(steps, *load, &RampStep::offered);
      const unsigned repeats = earlier != steps.end() ? earlier->repeats + 1 : 0;
      if (repeats > 0) steps.erase(earlier);
      steps.insert(
          std::ranges::lower_bound(steps, *load, {}, &RampStep::offered),
          {.offered = *load, .achieved = achieved, .kept_up = achieved == *load, .repeats = repeats});
    }
    judge_steps(ramp);
  }
  return ramp;
}

auto just_under(double limit) {
  return testing::Optional(testing::AllOf(testing::Le(limit), testing::Ge(limit / 1.05)));
}

TEST(Ramp, FindsEachSidesLimit) {
  constexpr std::array kLimits{123'456.0, 7e6, 340.0};
  const Ramp ramp = simulated_ramp(kLimits.size(), [&](std::size_t side, int) { return kLimits[side]; });
  for (std::size_t side = 0; side < kLimits.size(); ++side) {
    EXPECT_THAT(ramp.rows[side].sustained, just_under(kLimits[side]));
    EXPECT_EQ(ramp.rows[side].limit, RampLimit::runtime);
  }
}

TEST(Ramp, OneStallDoesNotLowerTheAnswer) {
  for (int stalled = 0; stalled < 12; ++stalled) {
    const Ramp ramp =
        simulated_ramp(1, [&](std::size_t, int step) { return step == stalled ? 500 : 100'000; });
    EXPECT_THAT(ramp.rows[0].sustained, just_under(100'000)) << stalled;
  }
}

TEST(Ramp, ASlowSpellDoesNotLowerTheAnswer) {
  const Ramp ramp =
      simulated_ramp(1, [](std::size_t, int step) { return step >= 6 && step < 18 ? 40'000 : 100'000; });
  EXPECT_THAT(ramp.rows[0].sustained, just_under(100'000));
}

TEST(Ramp, EndsAtBothEdges) {
  const Ramp ramp = simulated_ramp(2, [](std::size_t side, int) { return side == 0 ? 1 : 1e12; });
  EXPECT_EQ(ramp.rows[0].sustained, 0);
  EXPECT_EQ(ramp.rows[1].sustained, 1e9);
  EXPECT_EQ(ramp.rows[1].limit, RampLimit::not_reached);
}

TEST(Ramp, SaysWhoseTheLimitIs) {
  const auto limit_with = [](const RampStep& step, std::optional<double> other_load = {}) {
    Ramp ramp{.role = "attach",
              .rows = {{.steps = {{.offered = 1, .kept_up = true}, step}}},
              .other_load = other_load};
    judge_steps(ramp);
    return ramp.rows[0].limit;
  };
  EXPECT_EQ(limit_with({.offered = 2, .runtime_share = 0.9}), RampLimit::runtime);
  EXPECT_EQ(limit_with({.offered = 2, .runtime_share = 0.1}), RampLimit::harness);
  EXPECT_EQ(limit_with({.offered = 2, .achieved = 1.9, .runtime_share = 0.1}), RampLimit::machine);
  EXPECT_EQ(limit_with({.offered = 2, .threads_outnumber_cores = true}), RampLimit::machine);
  EXPECT_EQ(limit_with({.offered = 2}, 0.5), RampLimit::machine);
  EXPECT_EQ(limit_with({.offered = 2, .kept_up = true, .missed_thresholds = {"max_misses"}}),
            RampLimit::threshold);
}

}  // namespace
}  // namespace impel

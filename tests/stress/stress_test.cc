// The stress scenarios without the impel program, so that the sanitizer presets can afford them.
#include "workloads/stress/stress.h"

#include <gtest/gtest.h>

#include <numeric>

#include "workloads/stress/catalog.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

TEST(Stress, EveryScenarioPasses) {
  StressRequest request{
      .setting = {.worker = IMPEL_STRESS_WORKER, .library = IMPEL_LIBRARY, .hang_timeout = 60s},
      .scenarios = std::vector<std::size_t>(kStressScenarios.size()),
      .duration = 16s,
      .seed = 1};
  std::iota(request.scenarios.begin(), request.scenarios.end(), 0);
  const auto check = [](const Turn& turn) {
    EXPECT_EQ(turn.verdict, Turn::Verdict::passed)
        << kStressScenarios[turn.scenario].name << ": " << turn.subject << ": " << turn.seen;
    EXPECT_GT(turn.sends, 0U);
  };
  EXPECT_GE(run_stress(request, check, {}).size(), kStressScenarios.size());
}

TEST(MemoryTrend, TellsALeakFromWarmingUpAndFromASpike) {
  const auto rises = [](auto reading) {
    std::vector<std::uint64_t> readings;
    for (std::uint64_t i = 0; i < 100; ++i) readings.push_back(1000 + reading(i));
    return MemoryTrend::of(readings).keeps_rising_by(10);
  };
  EXPECT_TRUE(rises([](std::uint64_t i) { return i; }));
  EXPECT_FALSE(rises([](std::uint64_t i) { return std::min<std::uint64_t>(i, 30) * 100; }));
  EXPECT_FALSE(rises([](std::uint64_t i) { return i % 10 == 9 ? i * 100 : 0; }));
}

}  // namespace
}  // namespace impel

#include "workloads/tracking/steps.h"

#include <gtest/gtest.h>

#include <random>

namespace impel {
namespace {

std::vector<double> series_of(std::mt19937& random, double noise, std::size_t step_at = 30) {
  std::vector<double> values;
  for (std::size_t i = 0; i < 30; ++i)
    values.push_back((i < step_at ? 1 : 1.05) + std::normal_distribution{0.0, noise}(random));
  return values;
}

std::vector<std::size_t> confirmed_places(const std::vector<double>& values) {
  std::vector<std::size_t> places;
  for (const Step& step : noisy_steps(values, 0, 0.03)) {
    if (step.is_confirmed) places.push_back(step.at);
  }
  return places;
}

TEST(Steps, FivePercentIsPlacedWhereverItIs) {
  std::mt19937 random{1};
  for (std::size_t at = 2; at <= 28; ++at)
    EXPECT_EQ(confirmed_places(series_of(random, 0.005, at)), std::vector{at});
}

TEST(Steps, NoiseAloneAlmostNeverMakesOne) {
  std::mt19937 random{2};
  for (const double noise : {0.005, 0.01, 0.02, 0.05}) {
    int alarms = 0;
    for (int trial = 0; trial < 1000; ++trial) alarms += !confirmed_places(series_of(random, noise)).empty();
    EXPECT_LE(alarms, 15) << noise;
  }
}

TEST(Steps, ALoneStrayIsNoneAndABumpIsTwo) {
  std::mt19937 random{3};
  for (std::size_t at = 0; at < 30; ++at) {
    auto values = series_of(random, 0.005);
    values[at] = 1.5;
    EXPECT_TRUE(confirmed_places(values).empty()) << at;
  }
  auto values = series_of(random, 0.005);
  for (std::size_t i = 10; i < 15; ++i) values[i] *= 1.05;
  EXPECT_EQ(confirmed_places(values), (std::vector<std::size_t>{10, 15}));
}

TEST(Steps, TheLatestValueAloneIsNotConfirmed) {
  std::mt19937 random{4};
  const auto steps = noisy_steps(series_of(random, 0.002, 29), 0, 0.03);
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(steps[0].at, 29U);
  EXPECT_FALSE(steps[0].is_confirmed);
}

TEST(Steps, AValueBetweenTheLevelsLeavesThePlaceOpen) {
  std::mt19937 random{5};
  auto values = series_of(random, 0.008, 15);
  values[15] = 1.025;
  const auto steps = noisy_steps(values, 0.008, 0.03);
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(std::pair(steps[0].earliest, steps[0].latest), (std::pair<std::size_t, std::size_t>{15, 16}));
}

TEST(Steps, AProgramsCountStepsHoweverFewTheResultsButNotWhenItOnlyWanders) {
  using Places = std::vector<std::size_t>;
  const auto places = [](const std::vector<double>& values) {
    Places all;
    for (const Step& step : count_steps(values)) all.push_back(step.at);
    return all;
  };
  EXPECT_EQ(places({1204, 2408}), Places{1});
  EXPECT_EQ(places({1204, 2408, 3612, 4816}), (Places{1, 2, 3}));
  EXPECT_EQ(places({1204, 1204, 2408, 2408, 3612}), (Places{2, 4}));
  EXPECT_EQ(places({1000, 2000, 1000, 2000, 1000}), (Places{1, 2, 3, 4}));
  EXPECT_EQ(places({1000, 1004, 1008, 1012}), Places{3});
  EXPECT_EQ(places({0, 0, 5}), Places{2});
  EXPECT_EQ(places({1000, 1015, 995, 1012, 998, 1300, 1315, 1295}), Places{5});
}

}  // namespace
}  // namespace impel

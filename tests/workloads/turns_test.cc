// Comparisons in real workers, for what a report does not show.
#include <gtest/gtest.h>

#include <map>

#include "workloads/compare/compare.h"
#include "workloads/run/runtimes.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

// So short a block times only a sample of the trace, which lacks many of its messages.
TEST(Turns, AWarmUpWithoutRepeatsFillsTheCachesAsTheWholeTraceDoes) {
  CompareRequest request{.workloads = {load_workload("plparse")},
                         .runtimes = {RuntimeRegistry{}.default_runtime()},
                         .options = {.budget = 1ms * 6, .duration = 1ms}};
  request.limits.hang_timeout = 60s;
  std::map<std::string, Result> whole, timed;
  const auto keep = [&](const RunRequest&, const Result& result) {
    (result.counts_only ? whole : timed)[result.options.policy] = result;
  };
  ASSERT_TRUE(compare(request, {.on_run = keep}));

  ASSERT_EQ(timed.size(), whole.size());
  for (const char* keeps_entries : {"adaptive", "rehash"})
    EXPECT_EQ(timed[keeps_entries].cache->misses, whole[keeps_entries].cache->misses) << keeps_entries;
  // Where adaptive puts an entry also depends on the hits before it.
  EXPECT_EQ(timed["rehash"].cache->probe_lengths, whole["rehash"].cache->probe_lengths);
}

TEST(Turns, EveryThreadOfASideTakesItsTurnsAndAnswersRightly) {
  const Runtime runtime = RuntimeRegistry{}.default_runtime();
  CompareRequest request{.workloads = {load_workload("mixed"), load_workload("synchronized")},
                         .runtimes = {runtime, runtime},
                         .options = {.budget = 60ms, .duration = 30ms}};
  request.limits.hang_timeout = 60s;
  const auto comparison = compare(request, {});
  ASSERT_TRUE(comparison);
  ASSERT_EQ(comparison->rows.size(), 4U);
  for (const Row& row : comparison->rows) {
    EXPECT_EQ(row.failures, std::vector<std::string>{}) << row.workload;
    EXPECT_FALSE(row.measurements.empty()) << row.workload;
  }
}

}  // namespace
}  // namespace impel

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "workloads/base/input_error.h"
#include "workloads/compare/compare.h"
#include "workloads/compare/decision.h"
#include "workloads/compare/statistics.h"
#include "workloads/input/fields.h"
#include "workloads/measure/trimmed_mean.h"
#include "workloads/tracking/baseline.h"

namespace impel {
namespace {

using testing::HasSubstr;
using Cells = std::vector<std::vector<double>>;
using Kind = BaselineFinding::Kind;

// `high` ratios of 1.2, and 1 for the rest.
std::vector<double> ratios(std::size_t high, std::size_t blocks) {
  std::vector<double> values(blocks, 1.0);
  std::fill_n(values.begin(), high, 1.2);
  return values;
}

TEST(Judge, MatchesTheSignTestsTables) {
  std::vector<double> values;
  for (int rank = 1; rank <= 20; ++rank) values.push_back(1 + rank / 100.0);
  const auto judgement = judge(Cells{values}, 0.055, 0.05).front();
  EXPECT_DOUBLE_EQ(judgement.ratio, 1.105);
  EXPECT_DOUBLE_EQ(judgement.low, 1.06);  // the 6th and 15th of 20
  EXPECT_DOUBLE_EQ(judgement.high, 1.15);
  EXPECT_NEAR(judgement.p_value, 2 * 21700 / 1048576.0, 1e-12);
  EXPECT_NEAR(judgement.confidence, 0.9586, 1e-4);
  EXPECT_EQ(judgement.verdict, Verdict::slower);
  EXPECT_EQ(judge(Cells{values}, 0.065, 0.05).front().verdict, Verdict::inconclusive);
  EXPECT_EQ(judge(Cells{values}, 0.155, 0.05).front().verdict, Verdict::same);
  for (double& value : values) value = 1 / value;
  EXPECT_EQ(judge(Cells{values}, 0.055, 0.05).front().verdict, Verdict::faster);
}

TEST(Judge, HolmsLevelEasesOnlyWithEachVerdict) {
  const auto weak = ratios(15, 20);  // p = 0.041
  EXPECT_EQ(judge(Cells{weak, ratios(20, 20)}, 0.05, 0.05)[0].verdict, Verdict::slower);
  for (const auto& judgement : judge(Cells{weak, weak}, 0.05, 0.05)) {
    EXPECT_EQ(judgement.verdict, Verdict::inconclusive);
    EXPECT_LE(judgement.low, 1.05);
  }
}

TEST(Judge, AdviceSettlesTheVerdict) {
  EXPECT_EQ(judge(Cells{ratios(14, 20)}, 0.05, 0.05)[0].blocks_to_settle, 30U);
  EXPECT_EQ(judge(Cells{ratios(21, 30)}, 0.05, 0.05)[0].verdict, Verdict::slower);
  EXPECT_FALSE(judge(Cells{ratios(10, 20)}, 0.05, 0.05)[0].blocks_to_settle);
  EXPECT_EQ(judge(Cells{ratios(10, 20)}, 0.21, 0.05)[0].verdict, Verdict::same);
}

TEST(Judge, NeedsEnoughBlocks) {
  EXPECT_EQ(blocks_needed(1, 0.05), 6U);
  EXPECT_EQ(blocks_needed(10, 0.05), 9U);
  EXPECT_EQ(judge(Cells{ratios(5, 5)}, 0.05, 0.05)[0].verdict, Verdict::inconclusive);
  EXPECT_EQ(judge(Cells{ratios(6, 6)}, 0.05, 0.05)[0].verdict, Verdict::slower);
}

TEST(Judge, HoldsItsLevelAndItsPowerUnderHeavyTails) {
  std::mt19937_64 random{7};
  std::cauchy_distribution noise{0.0, 0.02};
  const auto tables_found_slower = [&](double true_ratio) {
    int found = 0;
    for (int trial = 0; trial < 200; ++trial) {
      Cells cells(5, std::vector<double>(30));
      for (auto& cell : cells)
        std::ranges::generate(cell,
                              [&] { return true_ratio * std::exp(std::clamp(noise(random), -3.0, 3.0)); });
      found += std::ranges::count(judge(cells, 0.05, 0.05), Verdict::slower, &Judgement::verdict) > 0 ? 1 : 0;
    }
    return found;
  };
  EXPECT_LE(tables_found_slower(1.05), 10);  // right on the margin, the worst case
  EXPECT_EQ(tables_found_slower(1.2), 200);
}

// Looking after every block and stopping at the first alarm must not raise more of them than the level
// allows.
TEST(Judge, HoldsItsLevelHoweverOftenItLooks) {
  std::mt19937_64 random{11};
  std::normal_distribution noise{0.0, 0.03};
  const auto alarms = [&](double true_ratio, auto judge_one) {
    int found = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<double> values;
      bool alarm = false;
      while (!alarm && values.size() < 60) {
        values.push_back(true_ratio * std::exp(noise(random)));
        const Judgement judgement = judge_one(values);
        alarm = !judgement.too_few_blocks && (judgement.low > 1.05 || judgement.high < 1.05);
      }
      found += alarm ? 1 : 0;
    }
    return found;
  };
  const auto as_it_runs = [](const auto& values) {
    return judge_as_it_runs(values, 1, 0.05, values.size() == 60);
  };
  EXPECT_LE(alarms(1.05, as_it_runs), 10);
  EXPECT_GT(alarms(1.05, [](const auto& values) { return judge(Cells{values}, 1, 0.05)[0]; }), 20);
  EXPECT_EQ(alarms(1.1, as_it_runs), 200);
}

TEST(Judge, ByRanksIsNarrowerAndStillHoldsItsLevel) {
  std::mt19937_64 random{5};
  std::uniform_real_distribution noise{-0.05, 0.05};
  int misses = 0;
  double by_ranks = 0, by_signs = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> values(40);
    for (double& value : values) value = 1.2 * std::exp(noise(random));
    const Judgement ranks = judge_by_ranks(values, 0.05, 0.1),
                    signs = judge_as_it_runs(values, 0.05, 0.1, true);
    EXPECT_EQ(ranks.verdict, Verdict::slower);
    misses += ranks.low > 1.2 || ranks.high < 1.2 ? 1 : 0;
    by_ranks += ranks.high - ranks.low;
    by_signs += signs.high - signs.low;
  }
  // The last look has half of the level, so 20 are expected.
  EXPECT_GT(misses, 8);
  EXPECT_LT(misses, 32);
  EXPECT_LT(by_ranks, 0.8 * by_signs);
}

TEST(Blocks, SlowRunsGetFewerUnlessANumberWasGiven) {
  using std::chrono::milliseconds;
  EXPECT_EQ(settle_blocks({.fits_blocks_to_speed = true}, 2, milliseconds{40}), 50U);
  EXPECT_EQ(settle_blocks({.fits_blocks_to_speed = true}, 2, milliseconds{350}), 20U);
  EXPECT_EQ(settle_blocks({.fits_blocks_to_speed = true}, 2, milliseconds{5000}), 12U);
  EXPECT_EQ(settle_blocks({.fits_blocks_to_speed = true}, 1000, milliseconds{5000}), 16U);
  EXPECT_EQ(settle_blocks({.blocks = 200}, 2, milliseconds{5000}), 200U);
  EXPECT_THROW(std::ignore = settle_blocks({.blocks = 6}, 2, milliseconds{40}), InputError);
}

Result timed(double cost_ns, double latency_ns) {
  Result result;
  result.timings[Instrument::cost].record(static_cast<Picoseconds>(cost_ns * 1000));
  result.timings[Instrument::latency].record(static_cast<Picoseconds>(latency_ns * 1000));
  result.machine.timer_step_ns = 10;
  return result;
}

// Two sides over ten blocks, whose results come from a function of the block.
class ScriptedRunner final : public Runner {
 public:
  using Script = std::function<Result(int)>;
  ScriptedRunner(Script first, Script second) : scripts_{std::move(first), std::move(second)} {}

  std::vector<TimedRun> time_block(const std::vector<std::size_t>& rows) override {
    std::vector<TimedRun> runs;
    for (const std::size_t row : rows)
      runs.push_back(
          {scripts_[row](block_),
           values_of(scripts_[row](block_), {1e9 * scripts_[row](block_).timings[Instrument::cost].mean()})});
    ++block_;
    return runs;
  }

 private:
  Script scripts_[2];
  int block_ = 0;
};

const ComparisonPlan kTwoSides{.sides = 2, .rows = {{{.side = "a"}}, {{.side = "b"}}}, .blocks = 10};

Comparison collect(
    ScriptedRunner::Script second,
    ScriptedRunner::Script first = [](int block) { return timed(2 + block, 30); }) {
  ScriptedRunner runner{std::move(first), std::move(second)};
  return judge(kTwoSides, observe(kTwoSides, runner));
}

TEST(Observations, AreJudgedTheSameAfterTheyAndThePlanWereSaved) {
  ScriptedRunner runner{[](int block) { return timed(2 + block, 30); },
                        [](int block) { return timed(3 + block, 60); }};
  Observations seen = observe(kTwoSides, runner);
  seen.add_counts(1, {.counts = {.sends = 7}, .cache = CacheCounts{.misses = 3}, .failures = {"trouble"}});
  seen.add_scaling(1, {.threads = 2, .sends_per_second = 5});
  const auto saved = [](const Json& json) { return Json::parse(json.dump()); };
  const Json judged = judge(saved(kTwoSides).get<ComparisonPlan>(), saved(seen).get<Observations>());
  EXPECT_EQ(judged, Json(judge(kTwoSides, seen)));
  EXPECT_EQ(judged["rows"][1]["misses"], 3);
  EXPECT_EQ(judged["rows"][1]["measurements"][0]["judgement"]["verdict"], "slower");
}

TEST(Observations, GoOnUntilEveryVerdictIsInAndTheCostIsKnownToOnePercent) {
  const auto compared = [](double noise, Duration budget, bool outlasts_budget = false) {
    ComparisonPlan plan = kTwoSides;
    plan.stops_when_settled = true;
    plan.blocks = kMaxBlocks;
    plan.budget = budget;
    plan.outlasts_budget = outlasts_budget;
    ScriptedRunner runner{[](int) { return timed(10, 30); },
                          [=](int block) { return timed(12 * (1 + noise * std::sin(block)), 30); }};
    return judge(plan, observe(plan, runner));
  };
  const auto cost_of = [](const Comparison& comparison) {
    return comparison.rows[1].measurements[0].judgement.value();
  };
  const Comparison quiet = compared(0.001, std::chrono::hours{1}),
                   noisy = compared(0.015, std::chrono::hours{1});
  EXPECT_EQ(quiet.blocks, 10U);  // the first number with 2 (n + 1) / 2^n below 0.05 / 2
  EXPECT_EQ(cost_of(quiet).verdict, Verdict::slower);
  EXPECT_GT(noisy.blocks, 30U);
  EXPECT_LE(cost_of(noisy).high / cost_of(noisy).ratio, 1.01);

  EXPECT_TRUE(cost_of(compared(0.001, Duration{1})).too_few_blocks);
  EXPECT_EQ(advice_on(compared(0.001, Duration{1})).kind, Advice::Kind::budget_seconds);
  EXPECT_EQ(cost_of(compared(0.001, Duration{1}, true)).verdict, Verdict::slower);
}

TEST(Observations, TheFewestAcceptedBlocksStillReachAVerdictOnCost) {
  Observations seen{.rows = std::vector<RowObservations>(2)};
  for (int block = 0; block < 6; ++block) {
    for (const std::size_t row : {0, 1})
      seen.add_timing(row, {}, {{{"cost", row + 1}, {"throughput", row + 1}}});
  }
  const Row row = judge(kTwoSides, seen).rows[1];
  EXPECT_EQ(row.find("cost")->judgement->verdict, Verdict::slower);
  EXPECT_EQ(row.find("throughput")->judgement->verdict, Verdict::inconclusive);
}

TEST(Observations, PairsByBlockAndIgnoresOneTimerStep) {
  const auto comparison = collect([](int block) { return timed(1.1 * (2 + block), 40); });
  EXPECT_FALSE(comparison.rows[0].measurements[0].judgement.has_value());
  const auto& measurements = comparison.rows[1].measurements;
  EXPECT_EQ(measurements[0].judgement->verdict, Verdict::slower);
  EXPECT_NEAR(measurements[0].judgement->ratio, 1.1, 0.01);
  EXPECT_EQ(measurements[1].judgement->verdict, Verdict::same);
  EXPECT_EQ(collect([](int) { return timed(2, 50); }).rows[1].measurements[1].judgement->verdict,
            Verdict::slower);
}

TEST(Observations, AnIntervalIsNeverNarrowerThanTheTimersStep) {
  const auto latency = [](double ns) {
    return collect([=](int) { return timed(2, ns); }).rows[1].measurements.at(1).judgement.value();
  };
  EXPECT_FALSE(latency(40).has_interval());
  EXPECT_FALSE(latency(50).has_interval());
  const Judgement far = latency(90);
  EXPECT_TRUE(far.has_interval());
  EXPECT_GT(far.high - far.low, 0.6);
}

TEST(Observations, ASideThatSkippedARoleIsNotComparedWhereverItStands) {
  for (const std::size_t skipper : {0, 1, 2}) {
    const ComparisonPlan plan{
        .sides = 3, .rows = {{{.side = "a"}}, {{.side = "b"}}, {{.side = "c"}}}, .blocks = 10};
    Observations seen{.rows = std::vector<RowObservations>(3)};
    for (std::size_t run = 0; run < 30; ++run) {
      const std::size_t row = run % 3;
      const auto cost = [&](std::size_t side) {
        return MetricValues{{"cost", side == skipper ? 1 : 10 << side}};
      };
      seen.add_timing(row, {.limitations = {{row == skipper ? "attach" : "cache statistics"}}},
                      {cost(row), cost(0)});
    }
    const Comparison comparison = judge(plan, seen);
    const std::size_t first = skipper == 0 ? 1 : 0, last = skipper == 2 ? 1 : 2;
    EXPECT_TRUE(comparison.rows[skipper].measurements[0].ratios.empty());
    EXPECT_DOUBLE_EQ(comparison.rows[last].measurements[0].judgement->ratio, 1 << (last - first));
    const Decision decision = decide(comparison, {.fail_if_slower = true});
    EXPECT_EQ(decision.workloads[0].chosen->row, &comparison.rows[first]);
    for (const GateResult& result : decision.gates)
      EXPECT_TRUE(result.outcome != Outcome::failed || result.row == last);
  }
}

TEST(Observations, ARateIsJudgedOverAllTheRuns) {
  const auto limitations = [](std::uint64_t done_in_first_run) {
    return collect([=](int block) {
             Result result = timed(2, 30);
             result.paces = {{"attach", 1000, 100, block == 0 ? done_in_first_run : 100}};
             return result;
           })
        .rows[1]
        .limitations;
  };
  EXPECT_THAT(limitations(50), testing::IsEmpty());
  EXPECT_EQ(limitations(40).at(0).reached, 0.94);
}

TEST(Machine, ArmProcessorsAreToldApartByTheirParts) {
  const auto name = [](const char* part) {
    const std::string file = testing::TempDir() + "cpuinfo" + std::to_string(getpid());
    std::ofstream{file} << "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: "
                        << part << '\n';
    const auto found = processor_name(file);
    std::remove(file.c_str());
    return found;
  };
  EXPECT_EQ(name("0xd0c"), "Arm implementer 0x41 part 0xd0c");
  EXPECT_NE(name("0xd40"), name("0xd0c"));
}

TEST(TrimmedMean, LeavesOutPreemptedBatchesUnlessAllAreWanted) {
  const auto batches = std::make_unique<TrimmedMean>();
  EXPECT_FALSE(batches->nanoseconds(1));
  for (int batch = 0; batch < 100; ++batch) batches->add(batch < 97 ? 4001 : 904'001);
  EXPECT_NEAR(batches->nanoseconds(0.95).value(), 4.001, 1e-9);  // finer than a histogram's bucket
  EXPECT_NEAR(batches->nanoseconds(1).value(), 31.001, 1e-9);
}

TEST(Observations, OneWrongAnswerFailsAndOneStarvedRunDoesNot) {
  const auto failing = [](int runs, std::uint64_t violations) {
    return collect([=](int block) {
      Result result = timed(2, 30);
      if (block < runs) result.failures = {"trouble"};
      if (block < runs) result.counts.violations = violations;
      return result;
    });
  };
  EXPECT_FALSE(failing(1, 1).passed());
  EXPECT_FALSE(failing(6, 0).passed());
  EXPECT_TRUE(failing(1, 0).passed());
  EXPECT_THAT(failing(1, 0).rows[1].notes, testing::ElementsAre("trouble (1 of 10 runs failed)"));
}

TEST(Observations, ASideThatAnswersWronglyHasNoRatiosAndEachFailureOnce) {
  const Comparison comparison = collect([](int) {
    Result result = timed(2, 30);
    result.failures = {"violation: one", "violation: one"};
    result.counts.violations = 2;
    return result;
  });
  EXPECT_THAT(comparison.rows[1].failures, testing::SizeIs(1));
  EXPECT_FALSE(comparison.rows[1].find("cost")->judgement);
}

TEST(Observations, OnlyRunsThatMeasuredAThresholdVoteOnIt) {
  const auto comparison = collect([](int block) {
    Result result = timed(2, 30);
    result.limitations = {{"threshold max_weak_p50"}};
    if (block < 3) result.failures = {"threshold max_attach_p50 was missed"};
    if (block >= 3) result.limitations.push_back({"threshold max_attach_p50"});
    return result;
  });
  EXPECT_FALSE(comparison.passed());
  EXPECT_THAT(comparison.rows[1].skipped_thresholds, testing::ElementsAre("max_weak_p50"));
}

TEST(Observations, AReadingOfZeroIsAValue) {
  const auto latency = [](double first_ns, double second_ns) {
    return collect([=](int) { return timed(2, second_ns); }, [=](int) { return timed(2, first_ns); })
        .rows[1]
        .measurements.at(1)
        .judgement.value();
  };
  EXPECT_EQ(latency(0, 0).verdict, Verdict::same);
  EXPECT_EQ(latency(0, 10).verdict, Verdict::same);
  EXPECT_EQ(latency(0, 50).verdict, Verdict::slower);
  EXPECT_NEAR(latency(0, 50).ratio, 5, 0.1);
  EXPECT_EQ(latency(50, 0).verdict, Verdict::faster);
}

TEST(Documents, CountsWithoutSendsAreStillCounts) {
  const nlohmann::json json = Comparison{.rows = {{{}, ExactCounts{.bytes = 64}}}};
  EXPECT_EQ(json.get<Comparison>().rows[0].counts, ExactCounts{.bytes = 64});
}

TEST(Documents, AComparisonSurvivesJsonAndWhatIsUnmeasuredIsNull) {
  auto comparison = collect([](int) { return timed(2, 30); });
  comparison.rows[0].counts = {100, 9, 120, 2, 0, 640};
  const nlohmann::json json = comparison;
  EXPECT_EQ(json["rows"][0]["misses"], 9);
  EXPECT_TRUE(json["rows"][1].at("misses").is_null());
  EXPECT_EQ(nlohmann::json(json.get<Comparison>()), json);
}

TEST(Documents, OptionsRefuseUnknownKeysAndWrongTypes) {
  const auto read = [](const std::string& text) {
    const Document body = parse_json(R"({"options": )" + text + "}", "");
    Fields request{body, {"options"}};
    return read_compare_options(request);
  };
  EXPECT_EQ(read(R"({"duration": "2s"})").duration, std::chrono::seconds{2});
  EXPECT_THAT([&] { read(R"({"block": 9})"); }, testing::ThrowsMessage<InputError>(HasSubstr("\"blocks\"?")));
  EXPECT_THAT([&] { read(R"({"threads": [1, -2]})"); },
              testing::ThrowsMessage<InputError>(HasSubstr("threads[1]")));
}

TEST(Baseline, JudgesMissesAndBytesAgainstTheTolerance) {
  const Comparison before{.rows = {{{.workload = "w", .workload_digest = "d", .options = {"p", "i"}},
                                    {{1000, 100, 0, 0, 0, 640}}}}};
  const Baseline baseline = parse_baseline(format_baseline(baseline_of(before)), "b");
  const auto kinds = [&](double tolerance, auto change) {
    Comparison after = before;
    change(after.rows[0]);
    std::vector<Kind> found;
    for (const auto& finding : check_baseline(after, baseline, {tolerance}).findings)
      found.push_back(finding.kind);
    return found;
  };
  EXPECT_THAT(kinds(0, [](Row& row) { row.runtime = row.workload = "renamed"; }), testing::IsEmpty());
  EXPECT_EQ(kinds(0, [](Row& row) { row.counts->misses = 101; }), std::vector{Kind::regression});
  EXPECT_EQ(kinds(0, [](Row& row) { row.counts->bytes = 641; }), std::vector{Kind::regression});
  EXPECT_EQ(kinds(0, [](Row& row) { row.counts->misses = 99; }), std::vector{Kind::improvement});
  EXPECT_EQ(kinds(0, [](Row& row) { row.counts->probes = 1; }), std::vector{Kind::ungated});
  EXPECT_EQ(kinds(0.07, [](Row& row) { row.counts->misses = 107; }), std::vector{Kind::tolerated});
  EXPECT_EQ(kinds(0.07, [](Row& row) { row.counts->misses = 108; }), std::vector{Kind::regression});
  EXPECT_EQ(kinds(9, [](Row& row) { row.workload_digest = "e"; }), std::vector{Kind::other_workload});
  EXPECT_EQ(kinds(9, [](Row& row) { row.seed = 2; }), std::vector{Kind::other_seed});
  EXPECT_EQ(kinds(9, [](Row& row) { row.options.policy = "q"; }), std::vector{Kind::no_row});
}

}  // namespace
}  // namespace impel

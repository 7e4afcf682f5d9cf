// What a comparison recommends, and in which words.
#include <gmock/gmock.h>

#include "server/report/outline.h"

namespace impel {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Measurement measured(const char* metric, double ratio, double reach) {
  Judgement judgement{.ratio = ratio, .low = ratio - reach, .high = ratio + reach};
  if (judgement.low > 1.05) judgement.verdict = Verdict::slower;
  if (judgement.high < 1 / 1.05) judgement.verdict = Verdict::faster;
  if (judgement.low >= 1 / 1.05 && judgement.high <= 1.05) judgement.verdict = Verdict::same;
  return {.metric = metric, .judgement = judgement, .ratios = std::vector(50, ratio)};
}

Row side(const char* name, double ratio, std::uint64_t bytes = 20'480, double reach = 0.005) {
  Row row{{.workload = "w", .side = name, .threads = 1}, ExactCounts{1000, 10, 1100, 0, 0, bytes}};
  row.measurements = {measured("cost", ratio, reach)};
  return row;
}

Comparison answered(std::vector<Row> rows, const std::vector<std::size_t>& above_baseline = {},
                    unsigned blocks = 50) {
  Comparison comparison{
      .blocks = blocks, .margin = 0.05, .elapsed_seconds = 60, .rows = std::move(rows), .budget_seconds = 60};
  for (Row& row : comparison.rows) {
    if (row.side != comparison.rows.front().side) continue;
    for (Measurement& measurement : row.measurements) measurement.judgement.reset();
  }
  comparison.instrument = kInstrument;
  BaselineCheck baseline;
  for (const std::size_t row : above_baseline)
    baseline.findings.push_back({row, BaselineFinding::Kind::regression, "misses", 1, 2});
  comparison = report_on(comparison, {.baseline = baseline}).comparison;
  for (const Answer& answer : comparison.answer) {
    EXPECT_THAT(answer.text, Not(testing::ContainsRegex("\\b(side|block|tier)s?\\b")));
  }
  return comparison;
}

TEST(Answer, NamesTheFasterOneWithItsGainAndItsMemory) {
  const Comparison comparison =
      answered({side("a", 1), side("b", 0.88, 40'960, 0.01), side("c", 1.9, 1024, 0.01)});
  EXPECT_EQ(comparison.answer.at(0).recommended, "b");
  EXPECT_EQ(
      comparison.answer[0].text,
      "Choose b: it takes 12% less time per send than a (11% to 13%), and needs 40.0 KiB for its caches "
      "against "
      "20.0 KiB. c is slower: it takes 90% more time per send than a (89% to 91%).");
  EXPECT_THAT(comparison.rows,
              testing::ElementsAre(testing::Field(&Row::best, false), testing::Field(&Row::best, true),
                                   testing::Field(&Row::best, false)));
}

TEST(Answer, SaysWhenItDoesNotMatterAndWhenADifferenceIsRealButSmall) {
  const Answer answer = answered({side("a", 1), side("b", 1), side("c", 0.98)}).answer.at(0);
  EXPECT_FALSE(answer.recommended);
  EXPECT_THAT(answer.text, AllOf(StartsWith("The choice does not matter for speed: b and c are within 2."),
                                 HasSubstr("c takes 2.0% less time per send than a (1.5% to 2.5%), which is "
                                           "real but inside the margin of 5%")));
}

TEST(Answer, MemoryDecidesBetweenEqualsOnlyIfItIsWorthSaving) {
  EXPECT_EQ(answered({side("a", 1, 1 << 20), side("b", 1, 1 << 19)}).answer[0].recommended, "b");
  EXPECT_EQ(answered({side("a", 1, 1 << 19), side("b", 1, 1 << 20)}).answer[0].recommended, "a");
  EXPECT_FALSE(answered({side("a", 1, 2048), side("b", 1, 1024)}).answer[0].recommended);
}

TEST(Answer, FailuresAndRegressionsComeFirstAndAreNeverBest) {
  Row wrong = side("b", 0.5, 1024);
  wrong.failures = {"violation: a wrong method"};
  for (const Comparison& comparison :
       {answered({side("a", 1), wrong}), answered({side("a", 1), side("b", 0.5, 1024)}, {1})}) {
    EXPECT_EQ(comparison.answer[0].recommended, "a");
    EXPECT_THAT(comparison.answer[0].text, StartsWith("b failed: "));
    EXPECT_FALSE(comparison.rows[1].best);
  }
  EXPECT_FALSE(answered({side("a", 1), side("b", 1)}, {0, 1}).answer[0].recommended);

  Row stalls = side("b", 0.8);
  stalls.measurements.push_back(measured("throughput", 6, 0.1));
  const Answer answer = answered({side("a", 1), stalls}).answer[0];
  EXPECT_EQ(answer.recommended, "a");
  EXPECT_THAT(answer.text,
              StartsWith("b is slower: it takes 6.0 times as long per send, stalls included, as a"));
}

TEST(Answer, NeverRecommendsWhatFailsTheGate) {
  Row first = side("a", 1), uneven = side("b", 0.8);
  first.measurements[0].judgement.reset();
  uneven.measurements.push_back(measured("latency_p99", 1.3, 0.01));
  const Report report =
      report_on({.blocks = 50, .margin = 0.05, .rows = {first, uneven}}, {.fail_if_slower = true});
  EXPECT_EQ(report.worst_outcome(), Outcome::failed);
  EXPECT_EQ(report.comparison.answer[0].recommended, "a");
}

TEST(Answer, GivesTheChosenOnesSlowerTailAsItsPrice) {
  Row uneven = side("b", 0.8);
  uneven.measurements.push_back(measured("latency_p99", 1.3, 0.01));
  const Answer answer = answered({side("a", 1), uneven}).answer[0];
  EXPECT_THAT(answer.text,
              AllOf(StartsWith("Choose b: "), HasSubstr(". Against that, it takes 30% more time")));
}

TEST(Answer, DoesNotGuessFromAWideInterval) {
  const Answer answer = answered({side("a", 1), side("b", 0.9, 1024, 0.2)}).answer[0];
  EXPECT_FALSE(answer.recommended);
  EXPECT_THAT(answer.text, HasSubstr("anything from 30% less time to 10% more"));
}

TEST(Answer, WithoutTimingsChoosesOnlyWhatWinsOnEveryCount) {
  Row lean = side("b", 1, 1024);
  EXPECT_EQ(answered({side("a", 1), lean}, {}, 0).answer[0].recommended, "b");
  lean.counts->probes *= 2;
  const Comparison comparison = answered({side("a", 1), lean}, {}, 0);
  EXPECT_FALSE(comparison.answer[0].recommended);
  EXPECT_TRUE(comparison.rows[0].best && comparison.rows[1].best);
}

TEST(Answer, AcrossWorkloadsPassesOverWhatIsSlowerOnAny) {
  const auto across = [](double ratio_on_second) {
    std::vector rows{side("a", 1), side("b", 0.8), side("a", 1), side("b", ratio_on_second)};
    rows[2].workload = rows[3].workload = "second";
    const Comparison comparison = answered(rows);
    EXPECT_EQ(comparison.answer.size(), 3U);
    return comparison.answer.back();
  };
  EXPECT_EQ(across(1).recommended, "b");
  EXPECT_EQ(across(1.1).recommended, "a");
  EXPECT_THAT(across(1.1).text, HasSubstr("choose b on w"));
}

// A trace of 3.6 million sends, on whose first side a lookup takes 2 ns.
Row replayed(const char* name, double ratio, const char* runtime = "impel") {
  Row row = side(name, ratio);
  row.replayed = true;
  row.runtime = runtime;
  row.recorded_sends = 3'600'000;
  row.added_seconds = (ratio - 1) * 2e-9 * 3.6e6;
  return row;
}

TEST(Answer, SaysWhatAReplayMeansForItsProgram) {
  EXPECT_THAT(
      answered({replayed("a", 1), replayed("b", 1.3)}).answer[0].text,
      AllOf(StartsWith("The choice matters little to the recorded program."),
            HasSubstr("30% more time per lookup"),
            HasSubstr("only an estimated 2.2 ms more over the recorded program's 3.6 million sends")));
  EXPECT_THAT(answered({replayed("a", 1), replayed("b", 11)}).answer[0].text,
              AllOf(Not(HasSubstr("little")), HasSubstr("or an estimated 72 ms more")));
}

TEST(Answer, ChoosesNoRuntimeForALittleGainInAReplay) {
  EXPECT_FALSE(answered({replayed("a", 1), replayed("b", 0.8, "gcc")}).answer[0].recommended);
  EXPECT_EQ(answered({replayed("a", 1), replayed("b", 0.2, "gcc")}).answer[0].recommended, "b");
}

TEST(Answer, WarnsOfAnEstimateForAnotherRuntime) {
  std::vector rows{replayed("a", 1), replayed("b", 3)};
  EXPECT_THAT(answered(rows).answer[0].text, Not(HasSubstr("Do not rely")));
  rows[1].runtime = "gcc";
  rows[1].counts.reset();
  EXPECT_THAT(answered(rows).answer[0].text, HasSubstr("Do not rely on the estimate"));
}

TEST(Summary, MarksNothingBestWhenTheChoiceDoesNotMatter) {
  EXPECT_THAT(as_text(outline_of(report_on(answered({side("a", 1), side("b", 1, 40'960)}))), true),
              AllOf(HasSubstr("does not matter"), Not(HasSubstr("best"))));
}

TEST(Answer, WarnsOfAReplayThatTheOldInstrumentTimed) {
  Comparison old = answered({replayed("a", 1), replayed("b", 0.8)});
  EXPECT_THAT(old.answer[0].text, Not(HasSubstr("measure it again")));
  old.instrument.reset();
  EXPECT_THAT(report_on(old).comparison.answer[0].text, HasSubstr("measure it again"));
}

TEST(Answer, NamesARoleThatWasEmulatedOrFellBehindAlsoAcrossWorkloads) {
  std::vector rows{side("a", 1), side("b", 0.8), side("a", 1), side("b", 1)};
  rows[2].workload = rows[3].workload = "second";
  rows[1].limitations = {{"swizzle rate", false, "", 0.4}};
  rows[3].limitations = {{"attach", true}};
  const Comparison comparison = answered(rows);
  EXPECT_FALSE(comparison.answer[0].recommended) << "it is faster only while it does less";
  EXPECT_THAT(comparison.answer.back().text,
              AllOf(HasSubstr("w: The swizzle rate was missed: it reached only 40% on b."),
                    HasSubstr("second: On b, the role attach had to be emulated.")));
}

TEST(Conclusion, IsUndecidedWhileAVerdictIsOpenAndBlamesOnlyABusyMachine) {
  EXPECT_THAT(answered({side("a", 1), side("b", 1)}).conclusion, StartsWith("Passed"));
  Comparison open = answered({side("a", 1), side("b", 1, 1024, 0.2)});
  EXPECT_THAT(open.conclusion, AllOf(StartsWith("Undecided: 1 of 1 verdicts"), Not(HasSubstr("busy"))));
  open.other_load = 0.45;
  EXPECT_THAT(report_on(open).comparison.conclusion, HasSubstr("busy: other work took 45%"));
}

TEST(Summary, FitsOneScreenHoweverManyRowsThereAre) {
  for (const int workloads : {1, 30}) {
    std::vector<Row> rows;
    for (int index = 0; index < 20 * workloads; ++index) {
      rows.push_back(side(("s" + std::to_string(index % 20)).c_str(), 1 + index % 20 / 10.0));
      rows.back().workload = "w" + std::to_string(index / 20);
    }
    const Outline outline = outline_of(report_on(answered(rows)));
    EXPECT_LE(std::ranges::count(as_text(outline), '\n'), 30);
    EXPECT_THAT(as_text(outline, true), HasSubstr("s19"));
  }
}

TEST(Summary, ShowsBestOnlyWhereItTellsSidesApartAndAThroughputAsARate) {
  std::vector rows{side("a", 1), side("b", 1)};
  for (Row& row : rows) row.measurements.push_back({.metric = "throughput", .ns = {4, 2, 5}});
  const std::string text = as_text(outline_of(report_on(answered(rows))), true);
  EXPECT_THAT(text, AllOf(Not(HasSubstr("best")), HasSubstr("250 M/s  200 M/s to 500 M/s")));
  EXPECT_THAT(as_text(outline_of(report_on(answered({side("a", 1), side("b", 2)})))), HasSubstr("best"));
}

// Beside a first side that takes 400 ms and 10 MB.
Row program_side(const char* name, double time, double memory) {
  Row row = side(name, 1);
  row.measurements = {measured("cpu_time", time, 0.005), measured("peak_memory", memory, 0.005)};
  row.measurements[0].ns.median = time * 400e6;
  row.measurements[1].ns.median = memory * 10e6;
  return row;
}

TEST(Answer, GivesAProgramsFiguresInMillisecondsAndKilobytes) {
  const auto against_first = [](double time, double memory) {
    return answered({program_side("a", 1, 1), program_side("b", time, memory)}).answer.at(0);
  };
  EXPECT_THAT(against_first(0.8, 1.01).text,
              StartsWith("Choose b: it takes 20% less CPU time per run than a (19% to 20%), with a median of "
                         "320.0 ms against 400.0 ms, and needs 10,100 kB of memory against 10,000 kB."));
  EXPECT_FALSE(against_first(1, 1).recommended);
  EXPECT_EQ(against_first(1, 0.8).recommended, "b");
  const Answer larger = against_first(1, 1.5);
  EXPECT_EQ(larger.recommended, "a");
  EXPECT_THAT(larger.text, AllOf(StartsWith("b needs 50% more memory than a"), Not(HasSubstr("slower"))));
}

TEST(Advice, IsGivenOnlyIfItWouldSettleEverything) {
  Row open = side("b", 1.03, 1024, 0.03);
  open.measurements[0].judgement->blocks_to_settle = 100;
  EXPECT_THAT(answered({side("a", 1), open}).advice, HasSubstr("--budget 240s"));
  EXPECT_THAT(answered({side("a", 1), side("b", 1.05, 1024, 0.009)}).advice, HasSubstr("--margin 7%"));
  EXPECT_EQ(answered({side("a", 1), side("b", 1.05, 1024, 0.9)}).advice, "");
  EXPECT_EQ(answered({side("a", 1), side("b", 1.2)}).advice, "");
}

}  // namespace
}  // namespace impel

// Durations, spellings, histograms, and the reading and planning of scenarios.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/workloads/support.h"
#include "workloads/input/duration.h"
#include "workloads/input/spelling.h"
#include "workloads/measure/tally.h"
#include "workloads/plan/plan.h"
#include "workloads/plan/random.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Duration, ReadsWhatPeopleType) {
  EXPECT_EQ(parse_duration("5s"), 5s);
  EXPECT_EQ(parse_duration(" 1.5 S "), 1500ms);
  EXPECT_EQ(parse_duration("1h 30m"), 90min);
  EXPECT_EQ(parse_duration("250µs"), 250us);
  EXPECT_EQ(parse_duration("250\u00a0\u03bcs"), 250us);
  EXPECT_EQ(parse_duration("100 Milliseconds"), 100ms);
  EXPECT_EQ(parse_duration("1 hour 2 mins 3secs"), 1h + 2min + 3s);
  EXPECT_EQ(parse_duration("0"), 0s);
  for (const Duration duration : {Duration{1}, Duration{1500ms}, Duration{90min}, Duration{48h}}) {
    EXPECT_EQ(parse_duration(format_duration(duration)), duration);
  }
}

TEST(Duration, NamesWhatIsWrong) {
  for (const auto& [text, message] : {std::pair{"5", "needs a unit, as in \"5s\""},
                                      {"5 secnds", "did you mean \"seconds\""},
                                      {"5mss", "did you mean \"ms\""},
                                      {"-1s", "not a duration"},
                                      {"1,5s", "not a duration"},
                                      {"", "not a duration"},
                                      {"nans", "not a duration"},
                                      {"1e30h", "longer than"}}) {
    EXPECT_THAT(refusal([&] { return parse_duration(text); }), HasSubstr(message)) << text;
  }
}

TEST(Spelling, SuggestsTheNearestName) {
  const std::vector<std::string> names{"always-grow", "slow-grow", "rehash", "adaptive"};
  EXPECT_EQ(nearest_spelling("rehsah", names), "rehash");
  EXPECT_EQ(nearest_spelling("SLOWGROW", names), "slow-grow");
  EXPECT_EQ(nearest_spelling("always", names), "always-grow");
  EXPECT_EQ(nearest_spelling("lru", names), "");
  EXPECT_EQ(nearest_spelling("--csv", std::vector<std::string>{"--rcus", "--json", "--seed"}), "");
  EXPECT_EQ(nearest_spelling("libobjc2", std::vector<std::string>{"impel", "gcc", "bare-jump"}), "");
  EXPECT_EQ(index_of_name("policy", " Rehash ", names), 2);
  EXPECT_EQ(in_quotes("a\x1b[2J\n"), R"("a\x1b[2J\n")");
}

TEST(Histogram, BucketsTileTheRangeAndAreNarrow) {
  for (unsigned bucket = 0; bucket < Histogram::kBuckets; ++bucket) {
    const Picoseconds low = Histogram::lower_edge(bucket), next = Histogram::lower_edge(bucket + 1);
    ASSERT_EQ(Histogram::bucket_of(low), bucket);
    ASSERT_EQ(Histogram::bucket_of(next - 1), bucket);
    ASSERT_LE(next - low, std::max<Picoseconds>(1, low / 64));
  }
  EXPECT_EQ(Histogram::bucket_of(UINT64_MAX), Histogram::kBuckets - 1);
}

TEST(Histogram, DrainedIntervalsMergeToTheWhole) {
  Recorder recorder;
  Histogram whole, merged;
  for (Picoseconds nanoseconds = 1; nanoseconds <= 1000; ++nanoseconds) {
    whole.record(nanoseconds * 1000);
    recorder.record(nanoseconds * 1000);
    if (nanoseconds % 250 != 0) continue;
    Histogram interval;
    recorder.drain_into(interval);
    merged += nlohmann::json(interval).get<Histogram>();
  }
  EXPECT_EQ(merged.buckets(), whole.buckets());
  EXPECT_NEAR(merged.mean(), 500.5e-9, 1e-15);
  EXPECT_NEAR(merged.quantile(0.5), 500e-9, 500e-9 / 64);
  EXPECT_NEAR(merged.quantile(0.99), 990e-9, 990e-9 / 64);
  EXPECT_THAT(merged.counts_by_bounds(std::array{10.5e-9, 20.5e-9}), ElementsAre(10, 10, 980));
}

TEST(Scenario, TheContractsBuiltinsExistAndAllAreDescribed) {
  for (const char* name : {"hot", "app", "megamorphic", "cache-churn", "category-storm", "swizzle-storm",
                           "associations", "mixed"}) {
    EXPECT_EQ(builtin_workload(name).name, name);
  }
  for (const Workload& workload : builtin_workloads()) EXPECT_NE(workload.summary, "") << workload.name;
  EXPECT_THAT(refusal([] { return load_workload("mixd"); }), HasSubstr("did you mean \"mixed\""));
  EXPECT_THAT(refusal([] { return load_workload("missing.toml"); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([] { return load_workload(IMPEL_FIXTURES); }), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal([] { return builtin_workload(IMPEL_FIXTURES "/scenario-v1.toml"); }),
              HasSubstr("unknown workload"));
}

// Saved baselines hold the digest, and counts that follow from the order: neither may drift.
TEST(Scenario, Format1KeepsItsMeaning) {
  const Workload workload = load_workload(IMPEL_FIXTURES "/scenario-v1.toml");
  EXPECT_EQ(workload.name, "everything");
  EXPECT_EQ(workload.classes, 16);
  EXPECT_EQ(workload.digest, "2fd2a6b9c7c43e88");
  const Plan plan = plan_scenario(read_canonical_scenario(*workload.content), 7);
  EXPECT_EQ(std::accumulate(plan.order.begin(), plan.order.end(), std::uint64_t{},
                            [](auto sum, auto index) { return sum * 31 + index; }),
            6747726748630543110U);
}

TEST(Scenario, SpellingAndNotationChangeNothing) {
  const std::string digest =
      scenario("[sends]\nspread = 'zipf'\n[[threads]]\nrole = 'send'\ncount = 2\n").digest;
  for (const char* same :
       {"\xEF\xBB\xBF# mine\r\n\r\n  [Sends]\r\n  Spread = ' ZIPF'\r\n\r\n[[threads]]\r\n\tcount = 2.0\r\n",
        "name = 'x'\nWarm-Up = 0\nthreads = [{count = 2}]\nsends = {spread = 'zipf', exponent = "
        "1}\nclasses.fan_out = [4, 4]",
        "\xEF\xBB\xBF {\"sends\": {\"spread\": \"zipf\"}, \"threads\": [{\"count\": 2}]}"}) {
    EXPECT_EQ(scenario(same).digest, digest) << same;
  }
  EXPECT_NE(scenario("sends.spread = 'zipf'").digest, digest);
  const Workload full = load_workload(IMPEL_FIXTURES "/scenario-v1.toml");
  EXPECT_EQ(*workload_from_json(nlohmann::json::parse(*full.content)).content, *full.content);
}

TEST(Scenario, BadInputNamesThePlaceAndTheCure) {
  const std::pair<std::string, std::string> cases[] = {
      {"\n[clases]\n", "my.toml:2: unknown key \"clases\"; did you mean \"classes\"?"},
      {"[[threads]]\n[[threads]]\n\nrol = 'attach'",
       "my.toml:4: threads[1]: unknown key \"rol\"; did you mean \"role\"?"},
      {"[[threads]]\nrole = 'atach'",
       "my.toml:2: threads[0].role: unknown role \"atach\"; did you mean \"attach\"?"},
      {"duration = '5 secnds'",
       "my.toml:1: duration: duration \"5 secnds\": unknown unit \"secnds\"; did you mean \"seconds\"?"},
      {"duration = 5", "with its unit, in quotes"},
      {"duration = 5s", "my.toml:1:13: not valid TOML in \"duration = 5s\""},
      {"duration = '0s'", "must be longer than 0"},
      {"seed = -1", "seed must be a whole number"},
      {"seed = 1979-05-27", "a date"},
      {"seed = 1\nSeed = 2", "given twice"},
      {"{\"seed\": 1, \"seed\": 2}", "given twice"},
      {"format = 2\nnovelty = 1", "2 is newer than this program"},
      {"name = \"a\\nb\"", "without control characters"},
      {"classes.overrides = nan", "must be a number from 0 to 1"},
      {"classes = {depth = 2, fan_out = [2, 2]}", "a list of 1, not of 2"},
      {"classes = {depth = 100, fan_out = 1000}", "more than 1000000 classes"},
      {"classes.methods = 0", "has a method"},
      {"sends.selectors = 49", "understands only 48"},
      {"sends.exponent = 2", "sends.exponent: has no effect with this spread"},
      {"sends.changing = 0.5", "has no effect without threads that attach"},
      {"[threads]\nrole = 'send'", "headed [[threads]]"},
      {"threads = [{owners = 1}]", "has no effect on threads whose role is \"send\""},
      {"threads = [{}, {}]", "only one group may send"},
      {"threads = [{role = 'attach', level = 3}]", "from 0 to 2"},
      {"threads = [{role = 'attach', count = 0}]", "no group has a thread"},
      {"threads = [{role = 'associate', policy = 'assign', shared = true}]", "keep a value alive"},
      {"thresholds.max_latency_p98 = '1us'", "did you mean \"max_latency_p9"},
      {"thresholds.max_attach_p99 = '1us'", "no thread of this scenario measures it"},
      {"# nothing\n", "there is nothing in it"},
      {std::string{"\xFF\xFEs\0e\0", 6}, "save it as UTF-8"},
      {"#" + std::string(70'000, 'x'), "at most 64 kB"},
      {"a.a.a.a.a.a.a.a.a.a.a = 1", "nested too deeply"},
      {"{\"seed\": " + std::string(30'000, '[') + std::string(30'000, ']') + "}", "not a list"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal([&] { return scenario(text); }), HasSubstr(message)) << text.substr(0, 80);
  }
}

Plan plan_of(const Workload& workload, std::uint64_t seed = 1) {
  return plan_scenario(read_canonical_scenario(*workload.content), seed);
}

// The class whose method an ordinary search finds, and that method.
std::pair<std::uint32_t, Plan::Method> search(const Plan& plan, const Plan::Message& message) {
  for (std::uint32_t cls = plan.searched_class(message); cls != Plan::kNoClass;
       cls = plan.classes[cls].superclass) {
    const auto& methods = plan.classes[cls].methods;
    const auto found = std::ranges::find(methods, message.method.selector, &Plan::Method::selector);
    if (found != methods.end()) return {cls, *found};
  }
  return {Plan::kNoClass, {}};
}

TEST(Plan, EveryAnswerIsWhatASearchFinds) {
  for (const char* name : {IMPEL_FIXTURES "/scenario-v1.toml", "app", "megamorphic", "super"}) {
    const Plan plan = plan_of(load_workload(name));
    for (const Plan::Message& message : plan.messages) {
      const auto [owner, method] = search(plan, message);
      ASSERT_NE(owner, Plan::kNoClass) << name;
      ASSERT_EQ(method.body, message.method.body) << name;
      ASSERT_EQ(method.class_side, message.method.class_side) << name;
    }
  }
}

TEST(Plan, EachLeafIsSentEightSelectorsFromEachLevel) {
  const Plan plan = plan_of(builtin_workload("leaves-100"));
  EXPECT_EQ(plan.classes.size(), 151);
  EXPECT_EQ(plan.selectors.size(), 400 + 50 * 60 + 100 * 20);
  EXPECT_EQ(plan.pass_length, 2400);
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> by_leaf_and_owner;
  for (const Plan::Message& message : plan.messages)
    ++by_leaf_and_owner[{message.receiver, search(plan, message).first}];
  EXPECT_EQ(by_leaf_and_owner.size(), 300);
  EXPECT_THAT(by_leaf_and_owner, testing::Each(testing::Pair(testing::_, 8)));
  EXPECT_NE(plan.messages.front().method.selector,
            plan_of(builtin_workload("leaves-100"), 2).messages.front().method.selector);
}

TEST(Plan, AppIsShapedLikeARecordedProgram) {
  const Plan plan = plan_of(builtin_workload("app"));
  std::vector<double> sends(plan.messages.size());
  for (const std::uint32_t index : plan.order) ++sends[index];
  std::ranges::sort(sends, std::greater{});
  EXPECT_NEAR(
      std::accumulate(sends.begin(), sends.begin() + 50, 0.0) / static_cast<double>(plan.order.size()), 0.8,
      0.1);
  EXPECT_NEAR(plan.messages.size(), 1275, 100);
}

TEST(Plan, ZipfFollowsItsExponent) {
  EXPECT_NEAR(inverse_power(7, 1.375), std::pow(7, -1.375), 1e-12);
  Random random{1, 0};
  const Zipf zipf{3, 1};
  std::array<int, 3> drawn{};
  for (int i = 0; i < 11'000; ++i) ++drawn.at(zipf(random));
  EXPECT_NEAR(drawn[0], 6000, 200);
  EXPECT_NEAR(drawn[2], 2000, 200);
}

}  // namespace
}  // namespace impel

// Runs in real workers: on Impel, on its peers, and on a runtime that is wrong on purpose.
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/workloads/support.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::HasSubstr;
using State = RunOutcome::State;

RunRequest request_for(Workload workload, std::optional<Duration> duration = 100ms,
                       const char* runtime = "impel") {
  RunRequest request{
      .workload = std::move(workload), .runtime = RuntimeRegistry{}.resolve(runtime), .duration = duration};
  request.counts_only = !duration;
  request.limits.hang_timeout = 60s;  // a loaded machine is not a hang
  return request;
}

Result passing(const RunRequest& request) {
  const RunOutcome outcome = run_in_worker(request);
  EXPECT_EQ(outcome.state, State::passed) << request.workload.name << ": " << outcome.reason;
  return outcome.result.value_or(Result{.cache = CacheCounts{}});
}

// Lets a run go on until its figures so far are `enough`, so that a test does not depend on the machine's
// speed.
RunOutcome run_until(RunRequest request, const std::function<bool(const Sample& total)>& enough) {
  request.duration = 60s;
  std::stop_source stop;
  Sample total{.cache = CacheCounts{}};
  const auto add = [&](const Sample& sample) {
    total.counts += sample.counts;
    total.timings += sample.timings;
    if (sample.cache) *total.cache += *sample.cache;
    if (enough(total)) stop.request_stop();
  };
  return run_in_worker(request, add, stop.get_token());
}

Workload everything() { return load_workload(IMPEL_FIXTURES "/scenario-v1.toml"); }

TEST(Run, EveryBuiltinPasses) {
  for (const Workload& workload : builtin_workloads()) {
    const Result result = passing(request_for(workload));
    EXPECT_GT(result.counts.sends + result.counts.association_ops + result.counts.weak_ops +
                  result.counts.synchronized_ops,
              0);
  }
}

TEST(Run, SamplesAddUpToTheResult) {
  Result total{.cache = CacheCounts{}};
  double progress = 0;
  RunRequest request = request_for(everything(), 300ms);
  const RunOutcome outcome = run_in_worker(request, [&](const Sample& sample) {
    total.counts += sample.counts;
    total.timings += sample.timings;
    if (sample.cache) *total.cache += *sample.cache;
    progress = sample.progress;
  });
  ASSERT_EQ(outcome.state, State::passed) << outcome.reason;
  const json expected = *outcome.result, added = total;
  for (const char* key : {"sends", "attaches", "swizzles", "association_ops", "classes_created", "weak_ops",
                          "synchronized_ops", "cache", "timings"}) {
    EXPECT_EQ(added[key], expected[key]) << key;
    EXPECT_NE(added[key], 0) << key;
  }
  EXPECT_EQ(progress, 1);
  EXPECT_EQ(outcome.result->threads, 2);
  EXPECT_EQ(outcome.result->total_threads, 11);
  EXPECT_GT(outcome.result->machine.timer_step_ns, 0);
}

TEST(Run, EveryRoleIsTimedAndACancelledRunKeepsItsFigures) {
  const auto timed = [](const Timings& timings) {
    return std::ranges::count(timings.histograms, false, &Histogram::empty);
  };
  const RunOutcome outcome =
      run_until(request_for(everything()), [&](const Sample& total) { return timed(total.timings) == 10; });
  ASSERT_EQ(outcome.state, State::cancelled) << outcome.reason;
  ASSERT_TRUE(outcome.result);
  EXPECT_EQ(timed(outcome.result->timings), 10);
  EXPECT_TRUE(outcome.result->timings[Instrument::paced_latency].empty());
  EXPECT_EQ(outcome.result->counts.violations, 0);
}

TEST(Run, StormsDisposeOfTheirGenerationsAndFreeTables) {
  for (const char* name : {"cache-churn", "category-storm", "mixed"}) {
    const Workload workload = builtin_workload(name);
    const RunOutcome outcome = run_until(request_for(workload), [&](const Sample& total) {
      return total.counts.classes_disposed > 3 * workload.classes &&
             total.cache->freed > 3 * workload.classes;
    });
    ASSERT_EQ(outcome.state, State::cancelled) << name << ": " << outcome.reason;
    const Result& result = outcome.result.value();
    EXPECT_EQ(result.counts.violations, 0) << name;
    EXPECT_LE(result.counts.classes_created - result.counts.classes_disposed,
              (result.total_threads + 1) * workload.classes)
        << name;
  }
}

TEST(Run, APacedSenderKeepsToItsRate) {
  const RunOutcome outcome = run_until(request_for(scenario("warm_up = 0\nthreads = [{rate = 200}]")),
                                       [](const Sample& total) { return total.counts.sends >= 20; });
  const Result& result = outcome.result.value();
  EXPECT_LE(result.counts.sends, 200 * result.duration_seconds + 2);
  EXPECT_EQ(result.timings[Instrument::paced_latency].count(), result.counts.sends);
  EXPECT_GE(result.timings[Instrument::paced_latency].sum(), result.timings[Instrument::latency].sum());
  EXPECT_TRUE(result.timings[Instrument::cost].empty());
}

TEST(Run, AllFiveAssociationPoliciesPass) {
  for (const std::string policy : {"retain", "copy", "assign", "retain-nonatomic", "copy-nonatomic"}) {
    const Workload workload =
        scenario("threads = [{role = 'associate', count = 2, policy = '" + policy + "'}]");
    EXPECT_EQ(passing(request_for(workload, std::nullopt)).counts.association_ops, 2000);
  }
}

TEST(Run, AMissedThresholdOrAnIdleRoleFailsIt) {
  RunOutcome outcome = run_in_worker(
      request_for(scenario("thresholds = {max_misses = 3, max_cache_bytes = 1e9}"), std::nullopt));
  EXPECT_EQ(outcome.state, State::failed);
  EXPECT_THAT(outcome.result.value().failures,
              testing::ElementsAre("threshold max_misses was missed: 128 is above 3"));
  outcome = run_in_worker(request_for(scenario("threads = [{}, {role = 'swizzle', rate = 0.001}]")));
  EXPECT_EQ(outcome.state, State::failed);
  EXPECT_THAT(outcome.reason, HasSubstr("\"swizzle\" did no work"));
}

TEST(Exact, CountsRepeatUnderEitherSchemeAndFollowTheSeed) {
  const auto counts = [](std::uint64_t seed, const char* rcu) {
    RunRequest request = request_for(everything(), std::nullopt);
    request.seed = seed;
    request.options.rcu = rcu;
    const Result result = passing(request);
    EXPECT_GE(result.cache->probes, 50'000);
    EXPECT_EQ(result.counts.attaches, 500);
    return std::array{result.counts.sends,   result.cache->misses,  result.cache->probes,
                      result.cache->growths, result.cache->flushes, result.cache->bytes};
  };
  EXPECT_EQ(counts(1, ""), counts(1, "epoch"));
  EXPECT_NE(counts(1, ""), counts(2, ""));
}

TEST(Exact, ATraceMissesAsWorkedOutByHand) {
  // The fourth selector finds four slots full. Dropping the entries then costs three more misses in pass two.
  const Workload log = workload_from_bytes("- A Base a\n- A A b\n- A A c\n- A A d\n+ A Base a\n", "log");
  for (const auto& [policy, misses] : {std::pair{"rehash", 5}, {"always-grow", 8}}) {
    RunRequest request = request_for(log, std::nullopt);
    request.options.policy = policy;
    request.passes = 3;
    for (const bool counts_only : {true, false}) {
      request.counts_only = counts_only;
      const Result result = passing(request);
      EXPECT_EQ(result.counts.sends, 15);
      EXPECT_EQ(result.cache->misses, misses) << policy;
      ASSERT_EQ(result.most_misses.size(), 2);
      EXPECT_EQ(result.most_misses[0].name, "A");
      EXPECT_EQ(result.most_misses[0].misses, misses - 1);
      EXPECT_EQ(result.most_misses[1].name, "+A");
    }
  }
}

TEST(Peers, WhatTheyLackIsNullAndExplained) {
  for (const char* runtime : {"gcc", "bare-jump"}) {
    const json result = passing(completed(request_for(builtin_workload("mixed"), 100ms, runtime)));
    EXPECT_GT(result["sends"], 0);
    EXPECT_EQ(result["policy"], "none");
    EXPECT_TRUE(result["association_ops"].is_null());
    EXPECT_TRUE(result["cache"]["misses"].is_null());
    EXPECT_THAT(result["limitations"].dump(), HasSubstr("\"associate\""));
    EXPECT_THAT(refusal([&] { return run_in_worker(request_for(builtin_workload("weak"), 100ms, runtime)); }),
                HasSubstr("unsupported"));
  }
  for (const char* name : {"super", "forwarding", "synchronized", "plparse"})
    passing(request_for(builtin_workload(name), std::nullopt, "gcc"));
}

TEST(Request, IsCompletedAsTheResultWillSpellIt) {
  RunRequest request{.workload = builtin_workload("cache-churn"),
                     .options = {.policy = " Rehash:fill=0.5:initial=8"}};
  request = completed(completed(request));
  EXPECT_EQ(request.threads, 2);
  EXPECT_EQ(request.duration, 3s);
  EXPECT_EQ(request.options.invalidation, "selective");
  EXPECT_THAT(request.options.policy, testing::StartsWith("rehash:"));
  request.duration = 100ms;
  EXPECT_EQ(passing(request).options.policy, request.options.policy);
  EXPECT_GE(describe_runtime(request.runtime).choices.at("policies").size(), 6);
}

TEST(Request, IsRefusedWithTheCause) {
  const Workload hot = builtin_workload("hot"), trace = workload_from_bytes("- A A a\n", "log");
  const RuntimeRegistry runtimes;
  const std::pair<RunRequest, const char*> cases[] = {
      {{.workload = hot, .options = {.policy = "rehsh"}}, "did you mean \"rehash\""},
      {{.workload = hot, .options = {.policy = "rehash:inital=8"}}, "did you mean \"initial\""},
      {{.workload = hot, .options = {.policy = "rehash:fill=7"}}, "fill"},
      {{.workload = hot, .options = {.invalidation = "flsh"}}, "did you mean \"flush\""},
      {{.workload = hot, .options = {.rcu = "epok"}}, "did you mean \"epoch\""},
      {{.workload = hot, .runtime = runtimes.find("gcc"), .options = {.policy = "rehash"}},
       "has no choice of policy"},
      {{.workload = hot, .runtime = runtimes.resolve(IMPEL_FIXTURES "/scenario-v1.toml")},
       "cannot load the runtime"},
      {{.workload = hot, .runtime = {"m", "libm.so.6"}}, "is not an Objective-C runtime"},
      {{.workload = hot, .threads = 0}, "at least 1"},
      {{.workload = hot, .threads = 513}, "limit of 512"},
      {{.workload = builtin_workload("weak"), .threads = 1}, "has none"},
      {{.workload = hot, .duration = 25h}, "limit of 1d"},
      {{.workload = scenario("warm_up = '2d'")}, "limit of 1d"},
      {{.workload = hot, .passes = 1}, "is a scenario"},
      {{.workload = trace, .passes = 0}, "from 1"},
      {{.workload = trace, .duration = 1s, .passes = 1}, "not both"},
      {{.workload = builtin_workload("app"), .limits = {.classes = 100}}, "247 classes"}};
  for (const auto& [request, message] : cases)
    EXPECT_THAT(refusal([&] { return completed(request); }), HasSubstr(message));
  EXPECT_THAT(refusal([&] { return runtimes.resolve("gc"); }), HasSubstr("did you mean \"gcc\""));
  EXPECT_THAT(refusal([&] { return runtimes.find(IMPEL_FAULTY_RUNTIME); }), HasSubstr("unknown runtime"));
}

TEST(Result, Format1IsStillRead) {
  json stored = json::parse(std::ifstream{IMPEL_FIXTURES "/result-v1.json"});
  const Result result = stored;
  EXPECT_EQ(result.workload, "log");
  EXPECT_EQ(result.cache.value().misses, 5);
  // The keys that have been added since are null.
  stored.update(json(Origin{}));
  stored.update({{"kind", "run"}, {"duration", nullptr}, {"scenario", nullptr}, {"paces", json::array()}});
  for (const char* list : {"most_misses", "most_bytes"}) {
    for (json& usage : stored[list]) usage["probes"] = nullptr;
  }
  EXPECT_EQ(json(result), stored);
  stored["format"] = 2;
  EXPECT_THAT(refusal([&] { return stored.get<Result>(); }), HasSubstr("newer"));
}

class Faulty : public testing::Test {
 protected:
  static RunRequest with_fault(const char* fault, Workload workload, std::optional<Duration> duration = 60s) {
    setenv("IMPEL_TEST_FAULT", fault, 1);
    return request_for(std::move(workload), duration, IMPEL_FAULTY_RUNTIME);
  }
  static Workload storm() { return builtin_workload("category-storm"); }
};

TEST_F(Faulty, PassesWithoutAFault) { passing(with_fault("none", everything(), std::nullopt)); }

TEST_F(Faulty, AWrongAnswerFailsTheRun) {
  const std::tuple<const char*, Workload, const char*> cases[] = {
      {"wrong-method", scenario("seed = 1"), "method3] was answered by the wrong method"},
      {"wrong-method", scenario("threads = [{}, {role = 'swizzle'}]"),
       "method3] was answered by the wrong method"},
      {"lost-category", storm(), "after a change had returned"},
      {"lost-swizzle", builtin_workload("swizzle-storm"), "after a change had returned"},
      {"lost-association", builtin_workload("associations"), "after it had been"},
      {"immortal-association", builtin_workload("associations"), "was not released"},
      {"strong-weak", builtin_workload("weak"), "outlived its object"}};
  for (const auto& [fault, workload, message] : cases) {
    const RunOutcome outcome = run_in_worker(with_fault(fault, workload, std::nullopt));
    ASSERT_EQ(outcome.state, State::failed) << fault << ": " << outcome.reason;
    EXPECT_THAT(outcome.reason, HasSubstr(message));
    EXPECT_GT(outcome.result->counts.violations, 0);
  }
}

TEST_F(Faulty, ACategoryThatAppearsInPiecesIsCaught) {
  const RunOutcome outcome = run_until(with_fault("category-in-pieces", storm()),
                                       [](const Sample& total) { return total.counts.violations > 0; });
  EXPECT_THAT(outcome.result.value().failures, testing::Contains(HasSubstr("had seen the new category")));
}

TEST_F(Faulty, ACrashIsReportedWithItsCause) {
  const RunOutcome outcome = run_in_worker(with_fault("crash", storm()));
  EXPECT_EQ(outcome.state, State::crashed);
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_THAT(outcome.reason, HasSubstr("SIGSEGV"));
  EXPECT_THAT(run_in_worker(with_fault("exit", storm())).reason, HasSubstr("exit code 7"));

  RunRequest leaking = with_fault("leak", storm());
  leaking.limits.worker_memory_bytes = 100 << 20;
  EXPECT_THAT(run_in_worker(leaking).reason, HasSubstr("memory limit of 100 MiB"));
}

TEST_F(Faulty, NoProgressIsAHangAndSlowProgressIsNot) {
  for (const auto& [fault, message] : {std::pair{"hang", "\"attach\" made no progress"},
                                       {"hang-in-set-up", "building the classes"},
                                       {"freeze", "said nothing"}}) {
    RunRequest request = with_fault(fault, storm());
    request.limits.hang_timeout = 1s;
    const RunOutcome outcome = run_in_worker(request);
    EXPECT_EQ(outcome.state, State::hung);
    EXPECT_THAT(outcome.reason, HasSubstr(message));
  }
  RunRequest slow = with_fault("slow", storm(), 1500ms);
  slow.limits.hang_timeout = 1s;
  passing(slow);
}

TEST_F(Faulty, AStuckRunCanBeCancelled) {
  EXPECT_EQ(run_until(with_fault("hang-in-set-up", storm()), [](const Sample&) { return true; }).state,
            State::cancelled);
  EXPECT_EQ(run_until(with_fault("hang", storm()), [](const Sample& total) { return total.counts.sends > 0; })
                .state,
            State::cancelled);
}

TEST_F(Faulty, TheWorkerInheritsNoSocket) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  ASSERT_EQ(dup2(ends[0], 100), 100);
  passing(with_fault("exit-if-socket-inherited", storm(), std::nullopt));
  for (const int end : {ends[0], ends[1], 100}) close(end);
}

TEST_F(Faulty, TheWorkerDiesWithItsParent) {
  // The worker inherits standard error, so this pipe stays open for as long as it lives.
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const RunRequest request = with_fault("hang", storm());
  const pid_t parent = fork();
  if (parent == 0) {
    dup2(ends[1], STDERR_FILENO);
    std::ignore = run_in_worker(request, [](const Sample&) { std::raise(SIGKILL); });
    _exit(0);
  }
  close(ends[1]);
  int status = 0;
  waitpid(parent, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status));
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 0);
  close(ends[0]);
}

}  // namespace
}  // namespace impel

#include "workloads/run/supervisor.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <system_error>

#include "workloads/input/input_error.h"
#include "workloads/measure/system_files.h"
#include "workloads/run/defaults.h"
#include "workloads/run/job.h"
#include "workloads/run/worker_process.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using State = RunOutcome::State;

constexpr auto kPatience = 50ms;
// A worker speaks ten times a second, so a shorter silence means nothing, whatever the hang timeout is.
constexpr Duration kShortestSilence = 2s;
constexpr auto kTimeToStop = 2s;

// Follows one worker to its end.
class Supervisor {
 public:
  Supervisor(const Job& job, std::string_view content, const Limits& limits)
      : worker_{to_line(job), content}, limits_{limits}, fixed_length_{job.passes > 0 || job.counts_only} {}

  RunOutcome follow(const SampleHandler& on_sample, const std::stop_token& stop) {
    // Counted in waits and not read from the clock, so that a suspended machine is not a hang.
    Duration silence{};
    while (!worker_.wait_status()) {
      if (const auto line = worker_.read_line(kPatience)) {
        silence = {};
        if (auto ending = hear(*line, on_sample)) return *ending;
      } else if ((silence += kPatience) > std::max(limits_.hang_timeout, kShortestSilence)) {
        return {State::hung,
                fmt::format("the worker hung: it said nothing for {}", format_duration(silence - kPatience))};
      }
      if (auto ending = enforce_limits(stop)) return *ending;
    }
    return conclude(*worker_.wait_status());
  }

  [[nodiscard]] const std::optional<Description>& description() const { return description_; }

 private:
  std::optional<RunOutcome> hear(const std::string& line, const SampleHandler& on_sample) {
    std::optional<Sample> sample;
    try {
      const auto answer = nlohmann::json::parse(line);
      if (answer.contains("refused")) throw InputError{answer["refused"].get<std::string>()};
      if (answer.contains("crashed")) {
        return RunOutcome{State::crashed,
                          "the worker could not go on: " + answer["crashed"].get<std::string>()};
      }
      if (answer.contains("hung"))
        return RunOutcome{State::hung, "the worker hung: " + answer["hung"].get<std::string>()};
      if (answer.contains("description")) description_ = answer["description"].get<Description>();
      if (answer.contains("result")) result_ = answer["result"].get<Result>();
      if (answer.contains("sample") && on_sample) sample = answer["sample"].get<Sample>();
    } catch (const nlohmann::json::exception& error) {
      return RunOutcome{State::crashed, fmt::format("the worker's answer was damaged: {}", error.what())};
    }
    if (sample) on_sample(*sample);
    return std::nullopt;
  }

  std::optional<RunOutcome> enforce_limits(const std::stop_token& stop) {
    if (result_ || worker_.wait_status()) return std::nullopt;
    const auto now = Clock::now();
    if (stop.stop_requested() && !asked_to_stop_) {
      worker_.ask_to_stop();
      asked_to_stop_ = now;
    }
    if (asked_to_stop_ && now - *asked_to_stop_ > kTimeToStop) return cancelled();
    if (resident_bytes(worker_.id()) > limits_.worker_memory_bytes) {
      return RunOutcome{State::crashed,
                        fmt::format("the worker was ended for using more than its memory limit of {} MiB",
                                    limits_.worker_memory_bytes >> 20)};
    }
    // A run of a fixed length has no duration that could have been checked beforehand.
    if (fixed_length_ && now - started_ > limits_.duration) {
      return RunOutcome{State::crashed, fmt::format("the worker was ended at the duration limit of {}",
                                                    format_duration(limits_.duration))};
    }
    return std::nullopt;
  }

  RunOutcome cancelled() { return {State::cancelled, "the run was cancelled", 0, std::move(result_)}; }

  RunOutcome conclude(int status) {
    if (WIFSIGNALED(status)) {
      const int signal = WTERMSIG(status);
      const char* name = sigabbrev_np(signal);
      return {State::crashed,
              name ? fmt::format("the worker crashed with SIG{} ({})", name, sigdescr_np(signal))
                   : fmt::format("the worker crashed with signal {}", signal),
              signal};
    }
    if (WEXITSTATUS(status) != 0) {
      return {State::crashed, fmt::format("the worker crashed with exit code {}", WEXITSTATUS(status))};
    }
    if (asked_to_stop_) return cancelled();
    if (!result_) return {State::crashed, "the worker ended without a result"};
    if (result_->passed()) return {State::passed, "", 0, std::move(result_)};
    return {State::failed, result_->failures.front(), 0, std::move(result_)};
  }

  WorkerProcess worker_;
  Limits limits_;
  bool fixed_length_;
  Clock::time_point started_ = Clock::now();
  std::optional<Clock::time_point> asked_to_stop_;
  std::optional<Description> description_;
  std::optional<Result> result_;
};

Job job_for_runtime(const RunRequest& request) {
  const std::string& library = request.runtime.library.native();
  return {.runtime = request.runtime.name,
          .library = {library.begin(), library.end()},
          .options = {request.policy, request.invalidation, request.associations, request.rcu}};
}

Description describe(const RunRequest& request) {
  Supervisor supervisor{job_for_runtime(request), "", request.limits};
  const RunOutcome outcome = supervisor.follow({}, {});
  if (!supervisor.description()) {
    throw InputError{fmt::format("cannot load {}: {}", request.runtime.library.native(), outcome.reason)};
  }
  return *supervisor.description();
}

}  // namespace

RuntimeDescription describe_runtime(const Runtime& runtime) { return describe({.runtime = runtime}).runtime; }

RunRequest completed(RunRequest request) {
  request = with_workload_defaults(std::move(request));
  const RuntimeOptions options = describe(request).in_force;
  request.policy = options.policy;
  request.invalidation = options.invalidation;
  request.associations = options.associations;
  request.rcu = options.rcu;
  return request;
}

RunOutcome run_in_worker(const RunRequest& given, const SampleHandler& on_sample, std::stop_token stop) {
  const RunRequest request = with_workload_defaults(given);
  const Workload& workload = request.workload;
  Job job = job_for_runtime(request);
  job.task = workload.kind == Workload::Kind::scenario ? Job::Task::scenario : Job::Task::trace;
  job.workload = workload.name;
  job.digest = workload.digest;
  job.senders = *request.threads;
  job.seed = *request.seed;
  job.duration_ns = request.duration.value_or(Duration{}).count();
  job.passes = request.passes.value_or(0);
  job.counts_only = request.counts_only;
  job.hang_timeout_ns = request.limits.hang_timeout.count();

  std::optional<Supervisor> supervisor;
  try {
    supervisor.emplace(job, *workload.content, request.limits);
  } catch (const std::system_error& error) {
    return {State::crashed, error.what()};
  }
  return supervisor->follow(on_sample, stop);
}

}  // namespace impel

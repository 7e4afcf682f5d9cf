#include "workloads/run/worker_process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "workloads/base/input_error.h"
#include "workloads/measure/system_files.h"
#include "workloads/model/worker_protocol.h"
#include "workloads/run/runtimes.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using State = RunOutcome::State;

constexpr auto kPatience = 50ms;
// A worker reports only ten times a second, so a silence shorter than this is never a hang, whatever the
// timeout is.
constexpr Duration kShortestSilence = 2s;
constexpr auto kTimeToStop = 2s;

Duration longest_silence(const Limits& limits) { return std::max(limits.hang_timeout, kShortestSilence); }

Watchdog::Allowance allowance_of(const RunRequest& request) {
  // A run of a fixed length has no duration that could have been checked beforehand.
  const bool has_fixed_length = request.passes || request.counts_only;
  return {longest_silence(request.limits), request.limits.worker_memory_bytes,
          has_fixed_length ? std::optional{request.limits.duration} : std::nullopt};
}

}  // namespace

WorkerProcess::WorkerProcess(const RunRequest& request, std::stop_token stop)
    : limits_{request.limits}, stop_{std::move(stop)}, watchdog_{allowance_of(request)} {
  if (const OwnPolicy* own = request.runtime.own_policy_in(request.options.policy))
    suspect_ = fmt::format("; look first in the policy {}, which ran in it", in_quotes(own->choice.name));
  const Descriptor file = Descriptor::memory_file();
  file.write(json_text(request) + '\n');
  if (request.workload.content) file.write(*request.workload.content);
  Descriptor their_answers;
  std::tie(their_input_, input_) = Descriptor::pipe();
  std::tie(answers_, their_answers) = Descriptor::pipe();
  Launch launch{
      .command = {installation_prefix() / "libexec/impel/impel-worker", std::to_string(getpid())},
      // Whatever a runtime prints must not get into a result on standard output.
      .descriptors = {{kInputDescriptor, their_input_.get()},
                      {STDOUT_FILENO, STDERR_FILENO},
                      {kRequestDescriptor, file.get()},
                      {kAnswerDescriptor, their_answers.get()}},
      // The worker has a session of its own, so Ctrl-C reaches it only through us and it can still send its
      // result. Where the kernel divides CPU time by session, this also keeps its threads from starving ours.
      .own_session = true};
  launch.forget_inherited_runtime();
  child_.emplace(launch);
}

std::optional<Json> WorkerProcess::await(std::string_view kind) {
  watchdog_.note_progress();  // nobody was listening until now
  std::optional<Json> answer;
  while (!outcome_ && !answer) {
    if (const auto line = read_line()) {
      watchdog_.note_progress();
      answer = hear(*line, kind);
    }
    if (!outcome_) enforce_limits();
  }
  return answer;
}

void WorkerProcess::tell(const Json& message) const {
  if (!asked_to_stop_) input_.write(json_text(message) + '\n');
}

RunOutcome WorkerProcess::finish(const SampleHandler& on_sample) {
  while (const auto sample = await("sample")) {
    if (on_sample) on_sample(*sample);
  }
  return *outcome_;
}

std::optional<std::string> WorkerProcess::read_line() {
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    pollfd ready{answers_.get(), POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&ready, 1, kPatience.count())) <= 0) return std::nullopt;
    char bytes[16 << 10];
    const ssize_t count = TEMP_FAILURE_RETRY(read(answers_.get(), bytes, sizeof bytes));
    if (count <= 0) {
      // The pipe normally closes because the worker is exiting, and the kill then does not change its status.
      // The kill is for a worker that closed the pipe and kept running.
      outcome_ = conclude(child_->kill());
      return std::nullopt;
    }
    unread_.append(bytes, count);
    end = unread_.find('\n', unread_.size() - count);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::optional<Json> WorkerProcess::hear(const std::string& line, std::string_view kind) try {
  Json answer = Json::parse(line);
  if (answer.contains(kind)) return std::optional<Json>{std::in_place, std::move(answer[kind])};
  if (answer.contains("refused")) throw InputError{answer["refused"].get<std::string>()};
  if (answer.contains("crashed"))
    outcome_ = {State::crashed, "the worker could not go on: " + answer["crashed"].get<std::string>()};
  if (answer.contains("hung"))
    outcome_ = {State::hung, "the worker hung: " + answer["hung"].get<std::string>() + suspect_};
  if (answer.contains("result")) result_ = answer["result"].get<Result>();
  return std::nullopt;
} catch (const Json::exception& error) {
  outcome_ = {State::crashed, fmt::format("the worker's answer was damaged: {}", describe_damage(error))};
  return std::nullopt;
}

void WorkerProcess::enforce_limits() {
  const auto now = Clock::now();
  if (stop_.stop_requested() && !asked_to_stop_ && !result_) {
    input_ = {};
    asked_to_stop_ = now;
  }
  if (now < next_check_) return;
  next_check_ = now + kPatience;
  const auto breach = watchdog_.check(resident_bytes(child_->id()));
  if (breach == Watchdog::Breach::hung) {
    outcome_ = {State::hung,
                "the worker hung: it said nothing for " + format_duration(longest_silence(limits_))};
  } else if (result_) {
    return;  // it has only to exit
  } else if (asked_to_stop_ && now - *asked_to_stop_ > kTimeToStop) {
    outcome_ = conclude(0);
  } else if (breach == Watchdog::Breach::too_large) {
    outcome_ = {State::crashed,
                fmt::format("the worker was ended for using more than its memory limit of {} MiB",
                            limits_.worker_memory_bytes >> 20)};
  } else if (breach == Watchdog::Breach::too_long) {
    outcome_ = {State::crashed, fmt::format("the worker was ended at the duration limit of {}",
                                            format_duration(limits_.duration))};
  }
}

RunOutcome WorkerProcess::conclude(int status) {
  if (status != 0) {
    return {State::crashed, "the worker crashed with " + describe_wait_status(status) + suspect_,
            WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  }
  if (asked_to_stop_) return {State::cancelled, "the run was cancelled", 0, result_};
  if (!result_) return {State::crashed, "the worker ended without a result"};
  if (result_->passed()) return {State::passed, "", 0, result_};
  return {State::failed, result_->failures.front(), 0, result_};
}

RuntimeDescription describe_runtime(const Runtime& runtime, const RuntimeOptions& options) {
  WorkerProcess worker{{.runtime = runtime, .options = options}, {}};
  if (const auto description = worker.await("description")) return *description;
  const OwnPolicy* own = runtime.own_policy_in(options.policy);
  throw InputError{fmt::format("cannot load {}: {}", (own ? own->file : runtime.library).native(),
                               worker.finish().reason)};
}

RunOutcome run_in_worker(const RunRequest& request, const SampleHandler& on_sample,
                         std::stop_token stop) try {
  return WorkerProcess{with_workload_defaults(request), std::move(stop)}.finish(on_sample);
} catch (const std::system_error& error) {
  return {State::crashed, error.what()};
}

}  // namespace impel

#include "workloads/worker/session.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <numeric>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/measure/cores.h"
#include "workloads/measure/system_files.h"
#include "workloads/worker/channel.h"
#include "workloads/worker/plan_sender.h"

namespace impel {

using namespace std::chrono_literals;

Session::Session(RunRequest request, const ConfiguredLibrary& runtime)
    : request_{std::move(request)}, library_{runtime.library} {
  result_ = {.workload = request_.workload.name,
             .workload_digest = request_.workload.digest,
             .runtime = request_.runtime.name,
             .runtime_family = runtime.description.family,
             .runtime_version = runtime.description.version,
             .options = runtime.description.in_force,
             .threads = *request_.threads,
             .seed = *request_.seed,
             .passes = request_.passes,
             .duration = request_.duration,
             .counts_only = request_.counts_only,
             .machine = describe_machine(),
             .origin = Origin::now()};
  if (request_.counts_only && library_.impel_start_counting_miss_causes)
    library_.impel_start_counting_miss_causes();
  next_sample_ += kSampleInterval;
}

Result Session::run() {
  library_.enter_thread();
  delegate("planning", [this] { plan(); });
  delegate("building the classes", [this] { set_up(); });
  if (library_.family() == Library::Family::impel)
    caches_.emplace(*context_, /*times_grace_periods=*/!request_.turns);
  if (request_.counts_only) {
    count_exactly();
  } else if (request_.turns) {
    take_turns();
  } else {
    launch_tasks();
    warm_up();
    measure();
  }
  conclude();
  return result_;
}

void Session::plan() {
  const auto content = std::exchange(request_.workload.content, {});
  if (request_.workload.kind == Workload::Kind::trace) {
    plan_ = plan_trace(parse_trace(*content, result_.workload));
    if (request_.passes) send_limit_ = *request_.passes * plan_.pass_length;
  } else {
    scenario_ = read_canonical_scenario(*content);
    if (request_.turns && request_.turns->one_body) {
      scenario_.graph.bodies = 1;
      scenario_.thresholds.clear();
    }
    if (!request_.turns) result_.scenario = {*content};
    plan_ = plan_scenario(scenario_, result_.seed);
    if (request_.counts_only) send_limit_ = scenario_.exact_sends;
  }
  scenario_.set_senders(result_.threads);
  if (request_.turns && request_.turns->load)
    scenario_.set_rate(request_.turns->load->role, request_.turns->load->rate);
  if (request_.turns && request_.turns->harness_only) {
    plan_.kind = scenario_.sends.kind = SendKind::plain;
    scenario_.thresholds.clear();
  }
  tasks_.emplace(context_.emplace(library_, plan_, Timer::calibrated()), scenario_, result_.seed,
                 send_limit_);

  result_.limitations = tasks_->limitations();
  const auto sends = [](const TaskSet::Group& group) { return group.spec.role == Role::send; };
  if (tasks_->groups().empty() || (result_.threads > 0 && std::ranges::none_of(tasks_->groups(), sends))) {
    throw InputError{fmt::format("{} is unsupported on runtime {}: {}", in_quotes(result_.workload),
                                 in_quotes(result_.runtime), result_.limitations.front().detail)};
  }
}

void Session::set_up() {
  // Returns the memory that planning freed. Otherwise the runtime could reuse it without raising the resident
  // size.
  malloc_trim(0);
  resident_before_ = resident_bytes(getpid());
  const auto start = Clock::now();
  tasks_->prepare();
  result_.setup_seconds = to_seconds(Clock::now() - start);
}

void Session::launch_tasks() {
  // Among hundreds of busy threads, this thread and the paced ones would get too little CPU time.
  const bool crowded = tasks_->size() > 16 * result_.machine.cores;
  for (const TaskSet::Group& group : tasks_->groups()) {
    const bool gives_way = crowded && (group.spec.rate == 0 || group.spec.role == Role::send);
    std::vector<std::function<void()>> bodies;
    for (const auto& task : group.tasks) {
      bodies.emplace_back([this, &group, &task, gives_way] {
        if (gives_way) setpriority(PRIO_PROCESS, gettid(), 19);
        library_.enter_thread();
        turns_ ? turns_->run_task(*task) : tasks_->run_task(group, *task);
      });
    }
    threads_.launch(fmt::format("the role \"{}\"", name_of(group.spec.role)), std::move(bodies),
                    [&group] { return group.heartbeats(); });
  }
}

void Session::warm_up() {
  const Duration duration = request_.duration.value_or(0s);
  const Duration length = scenario_.warm_up_before(duration);
  phase_ = Phase::warming_up;
  began_ = Clock::now();
  ends_ = began_ + length + duration;
  if (length == 0s) return;
  tasks_->start();
  attend(began_ + length);
  // However short the run, it is not measured until the caches have been through one pass.
  const auto sends_freely = [](const ThreadGroup& group) {
    return group.role == Role::send && group.rate == 0;
  };
  if (std::ranges::none_of(scenario_.groups, sends_freely)) return;
  while (!stopped_early_ && tasks_->sends() < plan_.pass_length) attend(Clock::now() + 1ms);
}

void Session::measure() {
  phase_ = Phase::measuring;
  context_->timing = true;
  const std::uint64_t sends_before = tasks_->sends();
  const auto start = Clock::now();
  tasks_->start();
  ends_ = start + request_.duration.value_or(0s);
  attend(send_limit_ ? std::nullopt : std::optional{ends_});
  const std::uint64_t sends = tasks_->sends() - sends_before;
  result_.duration_seconds = to_seconds(Clock::now() - start);
  result_.sends_per_second = static_cast<double>(sends) / result_.duration_seconds;
  tasks_->stop();
  attend();
}

void Session::take_turns() {
  phase_ = Phase::measuring;
  turns_.emplace(*context_, scenario_, *tasks_, *request_.turns);
  launch_tasks();
  const auto keep_alive = [this] {
    threads_.wait_until({});  // rethrows what a task threw
    report();
  };
  turns_->wait_for_threads(keep_alive);
  answer("ready", turns_->shape());
  double since_sample = 0;
  std::vector<unsigned> cores;
  for (TurnOrder order; (order = receive_turn_order()).purpose != TurnOrder::Purpose::finish;) {
    if (order.cores != cores) run_only_on(cores = order.cores);
    const TurnReport turn = turns_->take_turn(order, keep_alive);
    // As often as in a run, by the worker's own clock, since a sample also frees retired tables.
    if ((since_sample += turn.seconds) >= to_seconds(kSampleInterval)) {
      since_sample = 0;
      send_sample();
    }
    answer("turn", turn);
  }
  send_sample();
  TurnTotals totals = turns_->totals(send_limit_.has_value());
  totals.most_retired_bytes = most_retired_bytes_;
  answer("totals", totals);
  result_.duration_seconds = turns_->seconds();
  result_.sends_per_second =
      turns_->seconds() > 0 ? static_cast<double>(turns_->sends()) / turns_->seconds() : 0;
  // Such a short run consists mostly of cold misses, so only the counting run judges the share of misses.
  std::erase_if(scenario_.thresholds, [this](const Threshold& threshold) {
    if (threshold.figure != Threshold::Figure::miss_ratio) return false;
    result_.limitations.push_back(
        {"threshold " + threshold.key, false, "this run was too short to judge it"});
    return true;
  });
}

void Session::count_exactly() {
  phase_ = Phase::measuring;
  const auto start = Clock::now();
  delegate("the counts-only pass", [this] { probes_ = tasks_->run_on_one_thread(*send_limit_); });
  result_.duration_seconds = to_seconds(Clock::now() - start);
}

void Session::conclude() {
  complete_ = true;
  if (caches_) library_.impel_reclaim();
  send_sample();
  result_.dispatch = PlanSender::function_name(library_, plan_);
  result_.total_threads = request_.counts_only ? 1 : tasks_->size();

  Memory& memory = result_.memory;
  memory.resident_bytes = resident_bytes(getpid());
  memory.peak_resident_bytes = std::max(peak_resident_bytes(getpid()), memory.resident_bytes);
  const std::uint64_t ours =
      resident_before_ + context_->generations.current()->own_bytes() + plan_.selectors.size() * sizeof(SEL);
  memory.runtime_bytes = memory.resident_bytes - std::min(ours, memory.resident_bytes);
  if (caches_) {
    caches_->list_classes(result_, probes_);
    if (result_.details) caches_->explain_misses(result_, result_.threads > 0 ? *send_limit_ : 0);
  } else {
    result_.limitations.push_back({"cache statistics", false, "the runtime reports none"});
  }

  Machine& machine = result_.machine;
  if (machine.throttled_seconds)
    machine.throttled_seconds = describe_machine().throttled_seconds.value_or(0) - *machine.throttled_seconds;
  machine.timer = kTimerName;
  machine.timer_floor_ns = context_->timer.floor_ns;
  machine.timer_step_ns = context_->timer.step_ns;
  machine.threads_outnumber_cores =
      result_.total_threads >
      std::min<double>(machine.cores, std::ceil(machine.cpu_limit.value_or(machine.cores)));

  for (const std::string& violation : context_->violations())
    result_.failures.push_back("violation: " + violation);
  result_.paces = tasks_->paces();
  for (const Pace& pace : result_.paces) {
    if (const auto shortfall = pace.shortfall()) result_.limitations.push_back(*shortfall);
  }
  if (stopped_early_) return;
  for (const TaskSet::Group& group : tasks_->groups()) {
    if (*group.has_worked) continue;
    result_.failures.push_back(
        fmt::format("the role \"{}\" did no work: at {} per second, nothing was due before the run ended",
                    name_of(group.spec.role), group.spec.rate));
  }
  for (const Threshold& threshold : scenario_.thresholds) judge(threshold, result_);
}

void Session::delegate(std::string activity, std::function<void()> task) {
  // While planning, the tasks are still being made.
  const bool watched = tasks_.has_value();
  threads_.launch(std::move(activity), {[this, task = std::move(task)] {
                    library_.enter_thread();
                    task();
                  }},
                  [this, watched] { return watched ? tasks_->heartbeats() : 0; });
  attend();
}

void Session::attend(std::optional<Clock::time_point> deadline) {
  while (!(deadline && stopped_early_) &&
         !threads_.wait_until(std::min(next_sample_, deadline.value_or(next_sample_)))) {
    if (const auto now = Clock::now(); now >= next_sample_) {
      next_sample_ = std::max(next_sample_ + kSampleInterval, now + kSampleInterval / 2);
      report();
    }
    if (deadline && Clock::now() >= *deadline) return;
  }
}

void Session::report() {
  send_sample();
  const Duration timeout = request_.limits.hang_timeout;
  if (const auto activity = threads_.find_hang(kSampleInterval, timeout)) {
    answer_and_exit("hung", fmt::format("{} made no progress for {}", *activity, format_duration(timeout)));
  }
  if (!stopped_early_ && is_asked_to_stop()) {
    if (phase_ == Phase::setting_up || turns_) _exit(EXIT_SUCCESS);
    stopped_early_ = true;
    tasks_->stop();
  }
}

void Session::send_sample() {
  const auto now = Clock::now();
  Sample sample{.phase = phase_,
                .elapsed_seconds = to_seconds(now - started_),
                .interval_seconds = to_seconds(now - std::exchange(last_sample_, now))};
  if (phase_ != Phase::setting_up) {
    // The caches are read first, because a miss is counted at once but its send only at the end of the batch.
    if (caches_) caches_->drain_into(sample);
    if (caches_ && complete_) sample.cache->probes = std::reduce(probes_.begin(), probes_.end());
    tasks_->drain_into(sample);
    sample.progress = progress();
    sample.timer_floor_ns = context_->timer.floor_ns;
  }
  sample.resident_bytes = resident_bytes(getpid());
  result_.counts += sample.counts;
  result_.timings += sample.timings;
  if (sample.cache) result_.cache = result_.cache.value_or(CacheCounts{}) += *sample.cache;
  if (sample.cache) most_retired_bytes_ = std::max(most_retired_bytes_, sample.cache->retired_bytes);
  answer("sample", sample);
}

double Session::progress() const {
  if (complete_ && !stopped_early_) return 1;
  if (turns_) return 0;  // only the supervisor knows
  const double done = send_limit_ ? static_cast<double>(tasks_->sends()) / static_cast<double>(*send_limit_) /
                                        std::max(result_.threads, 1U)
                                  : to_seconds(last_sample_ - began_) / to_seconds(ends_ - began_);
  return std::min(done, 1.0);
}

}  // namespace impel

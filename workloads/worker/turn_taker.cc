#include "workloads/worker/turn_taker.h"

#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "workloads/measure/cores.h"
#include "workloads/measure/system_files.h"

namespace impel {
namespace {

using Purpose = TurnOrder::Purpose;

// The slowest 5% of batches are left out of the cost. A preemption falls inside one batch, and on a shared
// machine those few batches hold most of the noise and sometimes most of the time.
constexpr double kShareOfBatchesKept = 0.95;
// At a lower rate a short run has too few operations for their number to say anything.
constexpr double kLowestRateWithThroughput = 10'000;
constexpr double kHighestRateAllTimed = 500e3;
// If one pass through all the phases takes more sends than this, one phase's pass is used as the cycle.
constexpr double kLongestCycle = 50e6;

// What the kernel has counted so far.
struct Usage {
  long sleeps;  // of this thread
  double cpu_seconds;

  static Usage now() {
    rusage thread{};
    getrusage(RUSAGE_THREAD, &thread);
    timespec process{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
    return {thread.ru_nvcsw,
            static_cast<double>(process.tv_sec) + static_cast<double>(process.tv_nsec) * 1e-9};
  }
};

}  // namespace

TurnTaker::TurnTaker(RunContext& context, const Scenario& scenario, const TaskSet& tasks,
                     TurnSettings settings)
    : context_{context}, scenario_{scenario}, tasks_{tasks}, settings_{settings}, gate_{tasks.size()} {
  const auto senders = std::ranges::find(scenario.groups, Role::send, &ThreadGroup::role);
  lead_ = &*(senders != scenario.groups.end() ? senders
                                              : std::ranges::find_if(scenario.groups, &ThreadGroup::count));
  for (const TaskSet::Group& group : tasks.groups()) {
    for (const auto& task : group.tasks) {
      Thread& thread = threads_.emplace_back(Thread{group, *task, dynamic_cast<SendTask*>(task.get())});
      if (group.spec.rate == 0 || thread.sender) thread.own_core = busy_threads_++;
      if (settings.load && settings.load->role == name_of(group.spec.role))
        thread.load_latency = std::make_unique<Recorder>();
    }
  }
}

WorkShape TurnTaker::shape() const {
  const Plan& plan = context_.plan;
  const bool sends = lead_->role == Role::send;
  const double phases = scenario_.sends.phases * static_cast<double>(plan.phase_length);
  return {.threads = tasks_.size(),
          .only_sends = sends && lead_->rate == 0 && tasks_.groups().size() == 1 && !settings_.load,
          .sends_freely = sends && lead_->rate == 0,
          .paces_sends = sends && lead_->rate > 0,
          .jumps_vary = !plan.is_replay && plan.messages.size() > 1 && scenario_.graph.bodies > 1,
          .messages = plan.messages.size(),
          .cycle = phases <= kLongestCycle ? static_cast<std::uint64_t>(phases) : plan.pass_length,
          .resident_bytes = resident_bytes(getpid())};
}

void TurnTaker::run_task(Task& task) {
  Thread& thread = *std::ranges::find(threads_, &task, [](const Thread& each) { return &each.task; });
  const bool alone = threads_.size() == 1 && thread.group.spec.rate == 0;
  for (;;) {
    gate_.wait_for_turn(thread.at_gate);
    move_to_cores(thread);
    const Usage before = alone ? Usage::now() : Usage{};
    const Ticks start = gate_.start_together();
    thread.waited += start - thread.stopped;
    // The schedule restarts after the warm-up, so that a backlog from cold caches does not count as latency.
    if (thread.load_latency && context_.timing && !thread.is_warm) {
      thread.waited = start;
      thread.steps = 0;
      thread.is_warm = true;
    }
    work(thread, start);
    thread.stopped = read_ticks();
    thread.seconds = static_cast<double>(context_.timer.between(start, thread.stopped)) * 1e-12;
    if (thread.group.spec.rate > 0) {
      const auto ticks = static_cast<double>(thread.stopped - thread.waited);
      task.note_pace(ticks / tasks_.period_of(thread.group.spec, task), thread.steps);
    }
    if (!alone) continue;
    // If a lone, unpaced thread never slept, any time off its core was taken by another program, a CPU limit
    // or the host. So it is charged only its CPU time. A coarse CPU clock reads 0 or too much, and is then
    // ignored.
    const Usage after = Usage::now();
    if (after.sleeps == before.sleeps && after.cpu_seconds > before.cpu_seconds)
      thread.seconds = std::min(thread.seconds, after.cpu_seconds - before.cpu_seconds);
  }
}

void TurnTaker::move_to_cores(Thread& thread) const {
  if (thread.cores == order_.cores) return;
  thread.cores = order_.cores;
  const std::span cores{thread.cores};
  if (thread.own_core) {
    run_only_on(busy_threads_ <= cores.size() ? cores.subspan(*thread.own_core, 1) : cores);
  } else {
    // Keeps paced threads off the busy threads' cores. On a loaded machine the kernel might wake them there,
    // and a sender that is interrupted every few microseconds takes twice as long.
    run_only_on(busy_threads_ < cores.size() ? cores.subspan(busy_threads_) : cores);
  }
}

void TurnTaker::work(Thread& thread, Ticks start) {
  const ThreadGroup& spec = thread.group.spec;
  const double ticks_per_second = context_.timer.ticks_per_second();
  const double length = to_seconds(order_.length) * ticks_per_second;
  if (thread.sender) thread.sender->begin_turn(order_, start + static_cast<Ticks>(order_.lead_in * length));
  if (order_.sends > 0) {
    while (!thread.sender->has_used_its_turn()) step(thread, 0);
    return;
  }
  const auto must_stop = [&] { return gate_.must_stop(thread.at_gate); };
  if (spec.rate == 0) {
    do step(thread, 0);
    while (!must_stop());
    return;
  }
  // A role that would be idle for the whole of the scenario's own run stays idle here, and fails as it does
  // there.
  const bool is_ever_due = 0.5 / spec.rate <= to_seconds(scenario_.warm_up + scenario_.duration);
  if (order_.purpose == Purpose::slow_roles && !thread.has_been_timed && is_ever_due) {
    if (thread.sender) thread.sender->begin_turn({Purpose::everything}, 0);
    step(thread, start);
  }
  // The offered load's latency is measured, so it must not include a late wake-up where there is a core to
  // spare.
  const bool is_punctual = thread.sender || (thread.load_latency && threads_.size() <= order_.cores.size());
  const double period = tasks_.period_of(spec, thread.task);
  while (!must_stop()) {
    const Ticks due =
        thread.waited +
        static_cast<Ticks>((static_cast<double>(thread.steps) + settings_.schedule_offset) * period);
    if (!tasks_.wait_until(due, is_punctual, thread.task.meter, must_stop,
                           start + static_cast<Ticks>(length)))
      continue;
    step(thread, due);
    // A sender records its own paced latency. For a very fast role only every 16th step is timed, since
    // reading the timer would slow it.
    if (thread.is_warm && !thread.sender && (spec.rate < kHighestRateAllTimed || thread.steps % 16 == 0))
      thread.load_latency->record(context_.timer.between(due, read_ticks()));
  }
}

void TurnTaker::step(Thread& thread, Ticks due) const {
  thread.task.meter.heartbeats.add();
  thread.task.step(due);
  if (thread.steps++ == 0) *thread.group.has_worked = true;
  thread.has_been_timed =
      thread.sender ? thread.sender->has_been_timed() : order_.purpose != Purpose::warm_up;
}

void TurnTaker::wait_for_threads(const std::function<void()>& keep_alive) {
  while (!gate_.wait_until_all_wait(std::chrono::steady_clock::now() + kSampleInterval)) keep_alive();
}

TurnReport TurnTaker::take_turn(TurnOrder order, const std::function<void()>& keep_alive) {
  order_ = std::move(order);
  context_.timing = order_.purpose != Purpose::warm_up;
  const std::uint64_t operations_before = operations(), sends_before = tasks_.sends();
  gate_.begin_turn();
  if (order_.sends == 0) {
    for (Duration left = order_.length; left > Duration{};) {
      std::this_thread::sleep_for(left);
      const Ticks start = gate_.start();
      if (start != 0) left = order_.length - Duration{context_.timer.between(start, read_ticks()) / 1000};
    }
    gate_.end_turn();
  }
  wait_for_threads(keep_alive);

  TurnReport report{.operations = operations() - operations_before, .finished = true};
  for (const Thread& thread : threads_) {
    if (leads(thread) || report.operations == 0) report.seconds = std::max(report.seconds, thread.seconds);
    report.finished &= thread.task.is_finished();
  }
  if (order_.purpose == Purpose::cost || order_.purpose == Purpose::everything) {
    seconds_ += report.seconds;
    operations_ += report.operations;
    sends_ += tasks_.sends() - sends_before;
  }
  return report;
}

std::uint64_t TurnTaker::operations() const {
  std::uint64_t total = 0;
  for (const Thread& thread : threads_) {
    if (leads(thread)) total += thread.sender ? thread.task.meter.sends.total() : thread.steps;
  }
  return total;
}

TurnTotals TurnTaker::totals(bool from_cold) {
  const auto batches = std::make_unique<TrimmedMean>();
  for (const Thread& thread : threads_) {
    if (thread.sender) *batches += thread.sender->batch_costs();
  }
  TurnTotals totals{batches->nanoseconds(from_cold ? 1 : kShareOfBatchesKept)};
  if (operations_ > 0 && (lead_->rate == 0 || lead_->rate >= kLowestRateWithThroughput))
    totals.throughput_ns = 1e9 * seconds_ / static_cast<double>(operations_);
  for (Thread& thread : threads_) {
    if (thread.load_latency) thread.load_latency->drain_into(totals.load_latency);
  }
  return totals;
}

}  // namespace impel

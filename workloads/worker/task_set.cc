#include "workloads/worker/task_set.h"

#include <limits>

#include "workloads/worker/roles/send_task.h"

namespace impel {

std::uint64_t TaskSet::Group::heartbeats() const {
  std::uint64_t total = 0;
  for (const auto& task : tasks) total += task->meter.heartbeats.total();
  return total;
}

TaskSet::TaskSet(RunContext& context, const Scenario& scenario, std::uint64_t seed,
                 std::optional<std::uint64_t> send_limit)
    : context_{context}, scenario_{scenario}, seed_{seed} {
  for (std::size_t index = 0; index < scenario.groups.size(); ++index) {
    const ThreadGroup& group = scenario.groups[index];
    if (group.count == 0) continue;
    const auto limitation = group.role == Role::send ? context.library.limitation(scenario.sends.kind)
                                                     : context.library.limitation(group.role);
    if (limitation && std::ranges::count(limitations_, limitation->feature, &Limitation::feature) == 0) {
      limitations_.push_back(*limitation);
    }
    if (!limitation || limitation->emulated)
      groups_.push_back({group, make_tasks({context, group, index, seed}, send_limit)});
  }
}

Tasks TaskSet::make_tasks(const GroupSetup& setup, std::optional<std::uint64_t> send_limit) const {
  switch (setup.group.role) {
    case Role::send:
      break;
    case Role::attach:
    case Role::swizzle:
      return make_method_changers(setup);
    case Role::associate:
      return make_associators(setup);
    case Role::classes:
      return make_subclassers(setup);
    case Role::renew:
      return make_renewers(setup);
    case Role::weak:
      return make_weak_referrers(setup);
    case Role::synchronize:
      return make_synchronizers(setup);
  }
  Tasks senders;
  for (unsigned i = 0; i < setup.group.count; ++i) {
    const std::size_t start = send_limit ? 0 : context_.plan.pass_length * i / setup.group.count;
    senders.push_back(
        std::make_unique<SendTask>(context_, setup.random_for(i), setup.group.rate, start,
                                   send_limit.value_or(std::numeric_limits<std::uint64_t>::max())));
  }
  return senders;
}

void TaskSet::prepare() {
  const Library& library = context_.library;
  own_meter_.heartbeats.add();
  if (library.family() != Library::Family::bare_jump) {
    context_.inputs.selectors.reserve(context_.plan.selectors.size());
    for (const std::string& name : context_.plan.selectors) {
      context_.inputs.selectors.push_back(library.sel_registerName(name.c_str()));
      own_meter_.heartbeats.add();
    }
    const bool forwards = context_.plan.kind == SendKind::forwarded;
    const auto needs_objects = [](const Group& group) {
      return group.spec.role == Role::associate || group.spec.role == Role::weak ||
             group.spec.role == Role::synchronize;
    };
    if (forwards || std::ranges::any_of(groups_, needs_objects))
      context_.inputs.test_objects = &test_objects_.emplace(library, forwards);
  }
  const bool renews = scenario_.threads_of(Role::attach) + scenario_.threads_of(Role::renew) > 0;
  if (renews) context_.inputs.above_roots = library.class_above_roots();
  context_.generations.renew(0, own_meter_);
  for (const Group& group : groups_) {
    for (const auto& task : group.tasks) task->prepare();
  }
}

void TaskSet::start() {
  if (start_ != 0) return;
  start_ = read_ticks();
  start_.notify_all();
}

void TaskSet::run_task(const Group& group, Task& task) {
  start_.wait(0);
  const double period = group.spec.rate > 0 ? period_of(group.spec, task) : 0;
  std::uint64_t steps = 0;
  // A thread that gets a CPU only after the run has stopped still does its first step, if that was due. A
  // role is then reported as idle only because of the scenario, and never because of the machine's load.
  do {
    task.meter.heartbeats.add();
    Ticks due = 0;
    if (period > 0) {
      // The schedule is fixed, so after a stall the operations that were missed follow at once.
      due = start_ + static_cast<Ticks>((static_cast<double>(steps) + 0.5) * period);
      wait_until(due, group.spec.role == Role::send, task.meter, [this] { return is_stopped(); });
      if (is_stopped() && due > stop_) break;
    }
    task.step(due);
    if (steps++ == 0) *group.has_worked = true;
  } while (!is_stopped() && !task.is_finished());
  if (period > 0 && stop_ > start_) task.note_pace(static_cast<double>(stop_ - start_) / period, steps);
}

std::vector<std::uint64_t> TaskSet::run_on_one_thread(std::uint64_t sends) {
  constexpr double kMostOperations = 100'000;
  SendTask* sender = nullptr;
  std::vector<Task*> turns;
  for (const Group& group : groups_) {
    *group.has_worked = true;
    if (group.spec.role == Role::send) {
      sender = static_cast<SendTask*>(group.tasks.front().get());
      continue;
    }
    // A task with a rate does one second's work.
    const auto operations =
        group.spec.rate > 0
            ? static_cast<std::uint64_t>(std::ceil(std::min(group.spec.rate, kMostOperations)))
            : scenario_.exact_changes;
    for (const auto& task : group.tasks) turns.insert(turns.end(), operations, task.get());
  }
  Random random{seed_, 1};
  random.shuffle_front(turns, turns.size());
  std::vector<std::uint64_t> moments(turns.size());
  for (std::uint64_t& moment : moments) moment = random.below(sends);
  std::ranges::sort(moments);

  std::vector<std::uint64_t> probes(context_.plan.messages.size());
  std::uint64_t sent = 0;
  const auto send_until = [&](std::uint64_t moment) {
    while (sender && sent < moment && !is_stopped()) {
      const std::uint64_t count = std::min<std::uint64_t>(moment - sent, 1024);
      sender->send_counting_probes(count, probes);
      sent += count;
      own_meter_.heartbeats.add();
    }
  };
  for (std::size_t i = 0; i < turns.size() && !is_stopped(); ++i) {
    send_until(moments[i]);
    turns[i]->step(0);
    own_meter_.heartbeats.add();
  }
  send_until(sends);
  return probes;
}

std::vector<Pace> TaskSet::paces() const {
  std::vector<Pace> all;
  for (const Group& group : groups_) {
    Pace pace{std::string{name_of(group.spec.role)}, group.spec.rate};
    for (const auto& task : group.tasks) {
      pace.due += task->operations_due;
      pace.done += task->operations_done;
    }
    if (pace.due > 0) all.push_back(pace);
  }
  return all;
}

unsigned TaskSet::size() const {
  unsigned tasks = 0;
  for (const Group& group : groups_) tasks += group.tasks.size();
  return tasks;
}

std::uint64_t TaskSet::sends() const {
  std::uint64_t total = 0;
  for (const Group& group : groups_) {
    for (const auto& task : group.tasks) total += task->meter.sends.total();
  }
  return total;
}

std::uint64_t TaskSet::heartbeats() const {
  std::uint64_t total = own_meter_.heartbeats.total();
  for (const Group& group : groups_) total += group.heartbeats();
  return total;
}

void TaskSet::drain_into(Sample& sample) {
  own_meter_.drain_into(sample);
  for (const Group& group : groups_) {
    for (const auto& task : group.tasks) task->meter.drain_into(sample);
  }
}

}  // namespace impel

#include "workloads/worker/troupe.h"

#include <limits>
#include <thread>

#include "workloads/worker/roles/sender.h"

namespace impel {

std::uint64_t Troupe::Group::heartbeats() const {
  std::uint64_t total = 0;
  for (const auto& actor : actors) total += actor->meter.heartbeats.total();
  return total;
}

Troupe::Troupe(Stage& stage, const Scenario& scenario, std::uint64_t seed,
               std::optional<std::uint64_t> send_limit)
    : stage_{stage}, scenario_{scenario}, seed_{seed} {
  for (std::size_t index = 0; index < scenario.groups.size(); ++index) {
    const ThreadGroup& group = scenario.groups[index];
    if (group.count == 0) continue;
    const auto limitation = group.role == Role::send ? stage.library.limitation(scenario.sends.kind)
                                                     : stage.library.limitation(group.role);
    if (limitation && std::ranges::count(limitations_, limitation->feature, &Limitation::feature) == 0) {
      limitations_.push_back(*limitation);
    }
    if (!limitation || limitation->emulated)
      groups_.push_back({group, cast({stage, group, index, seed}, send_limit)});
  }
}

Actors Troupe::cast(const Casting& casting, std::optional<std::uint64_t> send_limit) const {
  switch (casting.group.role) {
    case Role::send:
      break;
    case Role::attach:
    case Role::swizzle:
      return cast_method_changers(casting);
    case Role::associate:
      return cast_associators(casting);
    case Role::classes:
      return cast_subclassers(casting);
    case Role::renew:
      return cast_renewers(casting);
    case Role::weak:
      return cast_weak_referrers(casting);
    case Role::synchronize:
      return cast_synchronizers(casting);
  }
  Actors senders;
  for (unsigned i = 0; i < casting.group.count; ++i) {
    const std::size_t start = send_limit ? 0 : stage_.plan.pass_length * i / casting.group.count;
    senders.push_back(
        std::make_unique<Sender>(stage_, casting.random_for(i), casting.group.rate > 0, start,
                                 send_limit.value_or(std::numeric_limits<std::uint64_t>::max())));
  }
  return senders;
}

void Troupe::prepare() {
  const Library& library = stage_.library;
  own_meter_.heartbeats.add();
  if (library.family() != Library::Family::bare_jump) {
    stage_.materials.selectors.reserve(stage_.plan.selectors.size());
    for (const std::string& name : stage_.plan.selectors) {
      stage_.materials.selectors.push_back(library.sel_registerName(name.c_str()));
      own_meter_.heartbeats.add();
    }
    const bool forwards = stage_.plan.kind == SendKind::forwarded;
    const auto needs_objects = [](const Group& group) {
      return group.spec.role == Role::associate || group.spec.role == Role::weak ||
             group.spec.role == Role::synchronize;
    };
    if (forwards || std::ranges::any_of(groups_, needs_objects))
      stage_.materials.tokens = &tokens_.emplace(library, forwards);
  }
  const bool renews = scenario_.threads_of(Role::attach) + scenario_.threads_of(Role::renew) > 0;
  if (renews) stage_.materials.above_roots = library.class_above_roots();
  stage_.generations.renew(0, own_meter_);
  for (const Group& group : groups_) {
    for (const auto& actor : group.actors) actor->prepare();
  }
}

bool Troupe::wait_until(Ticks due, bool precisely, Meter& meter) const {
  // A sleep ends late by about the kernel's timer slack, which would be most of a paced send's latency.
  const double spin_seconds = precisely ? 300e-6 : 0;
  constexpr double kLongestSleep = 0.01;
  for (Ticks now = read_ticks(); now < due; now = read_ticks()) {
    if (is_stopped()) break;
    const double sleep = static_cast<double>(due - now) / stage_.timer.ticks_per_second() - spin_seconds;
    if (sleep <= 0) continue;
    std::this_thread::sleep_for(std::chrono::duration<double>{std::min(sleep, kLongestSleep)});
    meter.heartbeats.add();
  }
  return !is_stopped() || due <= stop_;
}

void Troupe::start() {
  if (start_ != 0) return;
  start_ = read_ticks();
  start_.notify_all();
}

void Troupe::perform(const Group& group, Actor& actor) {
  start_.wait(0);
  const double period = group.spec.rate > 0 ? stage_.timer.ticks_per_second() / group.spec.rate : 0;
  std::uint64_t steps = 0;
  // A thread that is kept waiting for a processor still does the first thing that was due: that it did no
  // work should say something of the scenario, not of the machine's load.
  do {
    actor.meter.heartbeats.add();
    Ticks due = 0;
    if (period > 0) {
      // The schedule is fixed, so after a stall the operations that were missed follow at once.
      due = start_ + static_cast<Ticks>((static_cast<double>(steps) + 0.5) * period);
      if (!wait_until(due, group.spec.role == Role::send, actor.meter)) break;
    }
    actor.step(due);
    if (steps++ == 0) *group.has_worked = true;
  } while (!is_stopped() && !actor.is_finished());
}

std::uint64_t Troupe::perform_in_turn(std::uint64_t sends) {
  constexpr double kMostOperations = 100'000;
  Sender* sender = nullptr;
  std::vector<Actor*> turns;
  for (const Group& group : groups_) {
    *group.has_worked = true;
    if (group.spec.role == Role::send) {
      sender = static_cast<Sender*>(group.actors.front().get());
      continue;
    }
    // An actor with a rate does one second's work.
    const auto operations =
        group.spec.rate > 0
            ? static_cast<std::uint64_t>(std::ceil(std::min(group.spec.rate, kMostOperations)))
            : scenario_.exact_changes;
    for (const auto& actor : group.actors) turns.insert(turns.end(), operations, actor.get());
  }
  Random random{seed_, 1};
  random.shuffle_front(turns, turns.size());
  std::vector<std::uint64_t> moments(turns.size());
  for (std::uint64_t& moment : moments) moment = random.below(sends);
  std::ranges::sort(moments);

  std::uint64_t probes = 0, sent = 0;
  const auto send_until = [&](std::uint64_t moment) {
    while (sender && sent < moment && !is_stopped()) {
      const std::uint64_t count = std::min<std::uint64_t>(moment - sent, 1024);
      probes += sender->send_counting_probes(count);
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

unsigned Troupe::size() const {
  unsigned actors = 0;
  for (const Group& group : groups_) actors += group.actors.size();
  return actors;
}

std::uint64_t Troupe::sends() const {
  std::uint64_t total = 0;
  for (const Group& group : groups_) {
    for (const auto& actor : group.actors) total += actor->meter.sends.total();
  }
  return total;
}

std::uint64_t Troupe::heartbeats() const {
  std::uint64_t total = own_meter_.heartbeats.total();
  for (const Group& group : groups_) total += group.heartbeats();
  return total;
}

void Troupe::drain_into(Sample& sample) {
  own_meter_.drain_into(sample);
  for (const Group& group : groups_) {
    for (const auto& actor : group.actors) actor->meter.drain_into(sample);
  }
}

}  // namespace impel

// Which races make up each scenario. Senders take part in all of them.
#include "workloads/stress/catalog.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

TrackedObjects* tracked_if_counted(Round& round) {
  return stressed_runtime().counts_references() ? &round.make<TrackedObjects>(round) : nullptr;
}

ClassTree& tree_with_senders(Round& round) {
  ClassTree& tree = round.make<ClassTree>(round, ClassTree::Shape{});
  add_senders(round, tree);
  return tree;
}

template <auto kAddChanger>
void sends_and(Round& round) {
  kAddChanger(round, tree_with_senders(round));
}

template <auto kAddUsers>
void lifetimes_of(Round& round) {
  require(stressed_runtime().counts_references(), "the runtime does not count references");
  tree_with_senders(round);
  kAddUsers(round, round.make<TrackedObjects>(round));
}

void growth(Round& round) {
  add_cache_fillers(round, round.make<ClassTree>(round, ClassTree::Shape{.leaves = 96, .selectors = 256}));
}

void reclamation(Round& round) {
  stressed_runtime().prefer(IMPEL_OPTION_INVALIDATION, "flush");
  add_method_adder(round, tree_with_senders(round));
}

void swizzling(Round& round) {
  sends_and<add_swizzler>(round);
  add_method_wrapper(round);
}

void weak(Round& round) {
  lifetimes_of<add_weak_referrers>(round);
  // The other runtimes rely on Foundation for weak references to a class that has its own -retain.
  if (stressed_runtime().family() == Library::Family::impel) add_self_counting_referrers(round);
}

void initialize(Round& round) {
  tree_with_senders(round);
  add_initializers(round);
}

void disposal(Round& round) {
  require(stressed_runtime().can_dispose_of_classes(), "the runtime cannot dispose of a registered class");
  ClassTree& tree = tree_with_senders(round);
  add_attacher(round, tree);
  add_class_makers(round, tree);
}

void threads(Round& round) {
  // Epoch records and autorelease stacks come and go with their threads, while tables are being freed.
  stressed_runtime().prefer(IMPEL_OPTION_INVALIDATION, "flush");
  ClassTree& tree = tree_with_senders(round);
  add_method_adder(round, tree);
  add_thread_starters(round, tree, tracked_if_counted(round));
}

// Whatever the runtime can do, at once.
void add_mix(Round& round, ClassTree& tree, TrackedObjects* tracked) {
  add_attacher(round, tree);
  add_swizzler(round, tree);
  add_synchronizers(round, tree);
  if (stressed_runtime().can_dispose_of_classes()) add_class_makers(round, tree);
  if (tracked == nullptr) return;
  add_associators(round, *tracked);
  add_weak_referrers(round, *tracked);
}

void signals(Round& round) {
  round.signal_interval = 100us;
  ClassTree& tree = tree_with_senders(round);
  add_mix(round, tree, tracked_if_counted(round));
  add_initializers(round);
}

void stops(Round& round) {
  // So that nearly every send misses.
  if (round.number % 2 == 0) stressed_runtime().prefer(IMPEL_OPTION_POLICY, "bounded:cap=8");
  ClassTree& tree = tree_with_senders(round);
  add_method_adder(round, tree);
  add_attacher(round, tree);
  add_swizzler(round, tree);
  if (stressed_runtime().can_dispose_of_classes()) add_class_makers(round, tree);
  add_stops(round, tree);
}

void forks(Round& round) {
  ClassTree& tree = tree_with_senders(round);
  TrackedObjects* tracked = tracked_if_counted(round);
  add_mix(round, tree, tracked);
  add_forker(round, tree, tracked);
}

struct ScenarioSetup {
  std::string_view name;
  void (*set_up)(Round&);
};

constexpr auto kSetups = std::to_array<ScenarioSetup>({
    {"growth", growth},
    {"reclamation", reclamation},
    {"overrides", sends_and<add_overrider>},
    {"categories", sends_and<add_attacher>},
    {"compiled-categories", sends_and<add_image_loader>},
    {"swizzling", swizzling},
    {"superclasses", sends_and<add_reparenter>},
    {"initialize", initialize},
    {"disposal", disposal},
    {"associations", lifetimes_of<add_associators>},
    {"properties", lifetimes_of<add_property_users>},
    {"weak", weak},
    {"synchronized", sends_and<add_synchronizers>},
    {"threads", threads},
    {"signals", signals},
    {"stops", stops},
    {"fork", forks},
});
static_assert(std::ranges::equal(kSetups, kStressScenarios, {}, &ScenarioSetup::name, &StressScenario::name));

}  // namespace

void set_up_scenario(std::size_t scenario, Round& round) { kSetups.at(scenario).set_up(round); }

}  // namespace impel

// Which races make up each scenario. Senders take part in all of them.
#include "workloads/stress/catalog.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

Mortals* mortals_if_counted(Round& round) {
  return subject().counts_references() ? &round.make<Mortals>(round) : nullptr;
}

Family& family_with_senders(Round& round) {
  Family& family = round.make<Family>(round, Family::Shape{});
  add_senders(round, family);
  return family;
}

template <auto kAddChanger>
void sends_and(Round& round) {
  kAddChanger(round, family_with_senders(round));
}

template <auto kAddUsers>
void lifetimes_of(Round& round) {
  require(subject().counts_references(), "the runtime does not count references");
  family_with_senders(round);
  kAddUsers(round, round.make<Mortals>(round));
}

void growth(Round& round) {
  add_cache_fillers(round, round.make<Family>(round, Family::Shape{.leaves = 96, .selectors = 256}));
}

void reclamation(Round& round) {
  subject().prefer(IMPEL_OPTION_INVALIDATION, "flush");
  add_method_adder(round, family_with_senders(round));
}

void initialize(Round& round) {
  family_with_senders(round);
  add_initializers(round);
}

void disposal(Round& round) {
  require(subject().can_dispose_of_classes(), "the runtime cannot dispose of a registered class");
  Family& family = family_with_senders(round);
  add_attacher(round, family);
  add_class_makers(round, family);
}

void threads(Round& round) {
  // Epoch records and autorelease stacks come and go with their threads, while tables are being freed.
  subject().prefer(IMPEL_OPTION_INVALIDATION, "flush");
  Family& family = family_with_senders(round);
  add_method_adder(round, family);
  add_thread_starters(round, family, mortals_if_counted(round));
}

// Whatever the runtime can do, at once.
void add_mix(Round& round, Family& family, Mortals* mortals) {
  add_attacher(round, family);
  add_swizzler(round, family);
  add_synchronizers(round, family);
  if (subject().can_dispose_of_classes()) add_class_makers(round, family);
  if (mortals == nullptr) return;
  add_associators(round, *mortals);
  add_weak_referrers(round, *mortals);
}

void signals(Round& round) {
  round.signal_interval = 100us;
  Family& family = family_with_senders(round);
  add_mix(round, family, mortals_if_counted(round));
  add_initializers(round);
}

void forks(Round& round) {
  Family& family = family_with_senders(round);
  Mortals* mortals = mortals_if_counted(round);
  add_mix(round, family, mortals);
  add_forker(round, family, mortals);
}

struct Staging {
  std::string_view name;
  void (*stage)(Round&);
};

constexpr auto kStagings = std::to_array<Staging>({
    {"growth", growth},
    {"reclamation", reclamation},
    {"overrides", sends_and<add_overrider>},
    {"categories", sends_and<add_attacher>},
    {"compiled-categories", sends_and<add_image_loader>},
    {"swizzling", sends_and<add_swizzler>},
    {"superclasses", sends_and<add_reparenter>},
    {"initialize", initialize},
    {"disposal", disposal},
    {"associations", lifetimes_of<add_associators>},
    {"properties", lifetimes_of<add_property_users>},
    {"weak", lifetimes_of<add_weak_referrers>},
    {"synchronized", sends_and<add_synchronizers>},
    {"threads", threads},
    {"signals", signals},
    {"fork", forks},
});
static_assert(std::ranges::equal(kStagings, kStressScenarios, {}, &Staging::name, &StressScenario::name));

}  // namespace

void stage_scenario(std::size_t scenario, Round& round) { kStagings.at(scenario).stage(round); }

}  // namespace impel

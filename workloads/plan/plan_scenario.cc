#include <fmt/format.h>

#include <numeric>
#include <unordered_map>

#include "workloads/plan/plan.h"
#include "workloads/plan/random.h"

namespace impel {
namespace {

class Planner {
 public:
  Planner(const Scenario& scenario, std::uint64_t seed)
      : scenario_{scenario}, levels_{scenario.graph.levels}, sends_{scenario.sends}, random_{seed, 0} {}

  Plan plan() && {
    plan_.kind = sends_.kind;
    add_classes();
    add_lanes();
    for (std::uint32_t phase = 0; phase < sends_.phases; ++phase) add_phase();
    if (sends_.spread == Spread::phases) plan_.phase_length = sends_.phase_length;
    finish_order(plan_, sends_.phases);
    return std::move(plan_);
  }

 private:
  std::uint32_t add_selector(std::string name) {
    plan_.selectors.push_back(std::move(name));
    return plan_.selectors.size() - 1;
  }

  // Whether the nth method is a class method. This is the same in every class, so an override matches the
  // method that it overrides.
  [[nodiscard]] bool is_class_side(std::uint64_t n) const {
    const std::uint64_t share = std::llround(scenario_.graph.class_methods * 1000);
    return (n + 1) * share / 1000 > n * share / 1000;
  }

  void add_classes() {
    std::uint64_t methods = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      first_class_.push_back(plan_.classes.size());
      for (std::uint32_t i = 0; i < levels_[level].classes; ++i) {
        Plan::Class cls{fmt::format("Level{}Class{}", level, i)};
        if (level > 0)
          cls.superclass =
              first_class_[level - 1] + i / (levels_[level].classes / levels_[level - 1].classes);
        cls.methods.reserve(levels_[level].methods);
        for (std::uint32_t n = 0; n < levels_[level].methods; ++n) {
          const std::uint32_t selector = n < levels_[level].overrides
                                             ? plan_.classes[cls.superclass].methods[n].selector
                                             : add_selector(fmt::format("method{}", plan_.selectors.size()));
          cls.methods.push_back(
              {selector, static_cast<std::uint16_t>(methods++ % scenario_.graph.bodies), is_class_side(n)});
        }
        plan_.classes.push_back(std::move(cls));
      }
      auto& introduced = introduced_.emplace_back(levels_[level].methods - levels_[level].overrides);
      std::iota(introduced.begin(), introduced.end(), levels_[level].overrides);
    }
  }

  void add_lanes() {
    for (std::size_t index = 0; index < scenario_.groups.size(); ++index) {
      const ThreadGroup& group = scenario_.groups[index];
      if (!group.changes_methods()) continue;
      for (unsigned thread = 0; thread < std::max(group.count, 1U); ++thread) add_lane(index, group);
    }
  }

  void add_lane(std::size_t index, const ThreadGroup& group) {
    Plan::Lane lane{
        index,        group.role == Role::attach, {}, first_class_[group.level], levels_[group.level].classes,
        plan_.watches};
    plan_.watches += lane.classes;
    for (unsigned n = 0; n < group.methods + group.class_methods; ++n) {
      lane.methods.push_back(
          {add_selector(fmt::format("{}{}method{}", name_of(group.role), plan_.lanes.size(), n)),
           static_cast<std::uint16_t>(random_.below(kMethodBodies)), n >= group.methods});
    }
    // The methods that categories replace are defined once, in the root. Swizzled ones are defined in each
    // class, since a swizzle needs a method of the class's own.
    const std::uint32_t first = lane.is_category ? 0 : lane.first_class;
    for (std::uint32_t i = 0; i < (lane.is_category ? 1 : lane.classes); ++i) {
      auto& methods = plan_.classes[first + i].methods;
      methods.insert(methods.end(), lane.methods.begin(), lane.methods.end());
    }
    plan_.lanes.push_back(std::move(lane));
  }

  // Which of `classes` at some level a leaf descends from.
  [[nodiscard]] std::uint32_t ancestor(std::uint32_t leaf, std::uint32_t classes) const {
    return leaf / (levels_.back().classes / classes);
  }

  // The message for the nth method that `level` introduces, answered by its lowest override.
  [[nodiscard]] Plan::Message stable_message(std::uint32_t leaf, std::size_t level, std::uint32_t n) const {
    while (level + 1 < scenario_.searched_levels() && n < levels_[level + 1].overrides) ++level;
    const std::uint32_t owner = first_class_[level] + ancestor(leaf, levels_[level].classes);
    return {first_class_.back() + leaf, plan_.classes[owner].methods[n]};
  }

  Plan::Message changing_message() {
    const auto leaf = static_cast<std::uint32_t>(random_.below(levels_.back().classes));
    const Plan::Lane& lane = plan_.lanes[random_.below(plan_.lanes.size())];
    return {first_class_.back() + leaf, lane.methods[random_.below(lane.methods.size())],
            lane.first_watch + ancestor(leaf, lane.classes)};
  }

  // Each leaf's selectors, taken from the levels in turn; then shuffled, which gives them their ranks.
  std::vector<Plan::Message> choose_messages() {
    std::vector<Plan::Message> chosen;
    const std::size_t levels = scenario_.searched_levels();
    std::vector<std::size_t> shares(levels);
    for (std::uint32_t leaf = 0; leaf < levels_.back().classes; ++leaf) {
      auto wanted = std::max(1L, std::lround(sends_.selectors * inverse_power(leaf + 1, sends_.skew)));
      std::ranges::fill(shares, 0);
      for (std::size_t level = leaf % levels; wanted > 0; level = (level + 1) % levels) {
        if (shares[level] < introduced_[level].size()) ++shares[level], --wanted;
      }
      for (std::size_t level = 0; level < levels; ++level) {
        random_.shuffle_front(introduced_[level], shares[level]);
        for (std::size_t i = 0; i < shares[level]; ++i)
          chosen.push_back(stable_message(leaf, level, introduced_[level][i]));
      }
    }
    random_.shuffle_front(chosen, chosen.size());
    return chosen;
  }

  std::uint32_t index_of(const Plan::Message& message) {
    const auto [entry, is_new] = indexes_.try_emplace(
        std::uint64_t{message.receiver} << 32 | message.method.selector, plan_.messages.size());
    if (is_new) plan_.messages.push_back(message);
    return entry->second;
  }

  bool add_changing_send() {
    if (plan_.lanes.empty() || !random_.chance(sends_.changing)) return false;
    plan_.order.push_back(index_of(changing_message()));
    return true;
  }

  void add_phase() {
    const std::vector<Plan::Message> chosen = choose_messages();
    if (sends_.spread == Spread::shuffled) {
      for (const Plan::Message& message : chosen) {
        while (add_changing_send()) {
        }
        plan_.order.push_back(index_of(message));
      }
      return;
    }
    // Too long for a branch predictor to learn, and long enough to reach nearly every message.
    const std::size_t shortest = sends_.spread == Spread::phases ? 1 << 14 : 1 << 16;
    const std::size_t length = std::min(std::max(shortest, 4 * chosen.size()),
                                        sends_.spread == Spread::phases ? sends_.phase_length : SIZE_MAX);
    const Zipf rank{chosen.size(), sends_.exponent};
    for (std::size_t i = 0; i < length; ++i) {
      if (!add_changing_send()) plan_.order.push_back(index_of(chosen[rank(random_)]));
    }
  }

  const Scenario& scenario_;
  const std::vector<ClassGraph::Level>& levels_;
  const SendPattern& sends_;
  Random random_;
  Plan plan_;
  std::vector<std::uint32_t> first_class_;              // of each level
  std::vector<std::vector<std::uint32_t>> introduced_;  // for each level, its methods that override nothing
  std::unordered_map<std::uint64_t, std::uint32_t> indexes_;
};

}  // namespace

Plan plan_scenario(const Scenario& scenario, std::uint64_t seed) { return Planner{scenario, seed}.plan(); }

}  // namespace impel

#include "workloads/scenario/scenario.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "workloads/input/fields.h"

namespace impel {
namespace {

// What the worker's tables can index and build in reasonable time. A request's Limits are usually tighter.
constexpr std::uint64_t kDeepest = 1'000;
constexpr std::uint64_t kMostClasses = 1'000'000;
constexpr std::uint64_t kMostMethods = 50'000'000;
constexpr std::uint64_t kMostMessages = 20'000'000;
constexpr std::uint64_t kMostTargets = 1'000'000;
constexpr std::uint64_t kMostThreads = 4'096;

ClassGraph read_graph(Fields fields) {
  // If `methods` or `fan_out` is a list, its length implies the default depth.
  const std::size_t implied = fields.length("methods").value_or(fields.length("fan_out").value_or(2) + 1);
  const std::size_t depth =
      fields.integer("depth", std::clamp<std::size_t>(implied, 1, kDeepest), 1, kDeepest);
  const auto methods = fields.integers("methods", depth, 16, 0, kMostMethods);
  std::vector<std::uint64_t> fan_out;
  double overrides = 0;
  if (depth > 1) {
    fan_out = fields.integers("fan_out", depth - 1, 4, 1, kMostClasses);
    overrides = fields.number("overrides", 0, 0, 1);
  }
  ClassGraph graph{
      .class_methods = fields.number("class_methods", 0, 0, 1),
      .bodies = static_cast<std::uint32_t>(fields.integer("bodies", kMethodBodies, 1, kMethodBodies))};
  fields.finish("at depth 1, where the root is the only class");

  std::uint64_t classes = 1, all_methods = 0;
  for (std::size_t level = 0; level < depth; ++level) {
    if (level > 0) classes *= fan_out[level - 1];
    if (graph.size() + classes > kMostClasses) {
      fields.refuse("fan_out", fmt::format("this makes more than {} classes", kMostClasses));
    }
    all_methods += classes * methods[level];
    if (all_methods > kMostMethods)
      fields.refuse("methods", fmt::format("this makes more than {} methods", kMostMethods));
    const std::uint64_t inherited = level > 0 ? methods[level - 1] : 0;
    const std::uint64_t wanted = std::llround(overrides * static_cast<double>(methods[level]));
    graph.levels.push_back({static_cast<std::uint32_t>(classes), static_cast<std::uint32_t>(methods[level]),
                            static_cast<std::uint32_t>(std::min(wanted, inherited))});
  }
  return graph;
}

void read_sends(Fields& fields, Scenario& scenario) {
  SendPattern& sends = scenario.sends;
  sends.kind = static_cast<SendKind>(fields.choice("kind", {"plain", "super", "forwarded"}));
  sends.spread = static_cast<Spread>(fields.choice("spread", {"uniform", "zipf", "shuffled", "phases"}));

  std::uint64_t understood = 0;
  for (std::size_t level = 0; level < scenario.searched_levels(); ++level) {
    understood += scenario.graph.levels[level].methods - scenario.graph.levels[level].overrides;
  }
  if (understood == 0) fields.refuse("selectors", "no class that these sends search has a method");
  sends.selectors = fields.integer("selectors", std::min<std::uint64_t>(8, understood), 1, kMostMessages);
  if (sends.selectors > understood) {
    fields.refuse("selectors", fmt::format("a leaf understands only {}; raise classes.methods", understood));
  }
  sends.skew = fields.number("skew", 0, 0, 4);
  if (sends.spread == Spread::zipf) sends.exponent = fields.number("exponent", 1, 0, 4);
  if (sends.spread == Spread::phases) {
    sends.exponent = fields.number("exponent", 0, 0, 4);
    sends.phases = fields.integer("phases", 8, 2, 256);
    sends.phase_length = fields.integer("phase_length", 100'000, 1'000, 1'000'000'000'000);
  }
  if (std::uint64_t{scenario.graph.levels.back().classes} * sends.selectors * sends.phases > kMostMessages) {
    fields.refuse("selectors",
                  fmt::format("leaves, selectors and phases make more than {} messages", kMostMessages));
  }
}

void read_method_changes(Fields& fields, const Scenario& scenario, ThreadGroup& group) {
  const std::size_t lowest = scenario.searched_levels() - 1;
  group.level = fields.integer("level", std::min<std::size_t>(1, lowest), 0, lowest);
  if (group.role == Role::swizzle) {
    group.class_methods = fields.choice("side", {"instance", "class"});
    group.methods = 1 - group.class_methods;
    return;
  }
  group.methods = fields.integer("methods", 3, 0, 256);
  group.class_methods = fields.integer("class_methods", 1, 0, 256);
  if (group.methods + group.class_methods == 0) fields.refuse("methods", "a category needs a method");
  group.generation = fields.integer("generation", 1'000, 1, 1'000'000);
}

void read_associations(Fields& fields, ThreadGroup& group) {
  group.policy = static_cast<AssociationPolicy>(
      fields.choice("policy", {"retain", "copy", "assign", "retain-nonatomic", "copy-nonatomic"}));
  const bool atomic = group.policy == AssociationPolicy::retain || group.policy == AssociationPolicy::copy;
  group.shared = fields.get("shared", atomic);
  if (group.shared && !atomic) {
    fields.refuse("shared",
                  "only \"retain\" and \"copy\" keep a value alive while another thread replaces it");
  }
  group.owners = fields.integer("owners", 64, 1, kMostTargets);
  group.keys = fields.integer("keys", 4, 1, kMostTargets / group.owners);
  group.writes = fields.number("writes", 0.2, 0, 1);
}

ThreadGroup read_group(Fields& fields, const Scenario& scenario) {
  ThreadGroup group{.role = static_cast<Role>(fields.choice("role", {kRoleNames.begin(), kRoleNames.end()}))};
  if (group.role == Role::send && scenario.threads_of(Role::send) > 0) {
    fields.refuse("role", "only one group may send; raise its count, or give this one another role");
  }
  // A group that changes methods may have no threads. Its methods are still defined and sent, which gives the
  // same scenario without the changes.
  group.count = fields.integer("count", 1, group.changes_methods() ? 0 : 1, kMostThreads);
  if (fields.has("rate")) group.rate = fields.number("rate", 0, 0.001, 1e9);
  if (group.changes_methods()) read_method_changes(fields, scenario, group);
  if (group.role == Role::associate) read_associations(fields, group);
  if (group.role == Role::synchronize) {
    group.shared = fields.get("shared", true);
    group.owners = fields.integer("owners", 16, 1, kMostTargets);
  }
  fields.finish(fmt::format("on threads whose role is \"{}\"", name_of(group.role)));
  return group;
}

void read_groups(Fields& top, Scenario& scenario) {
  scenario.groups.clear();
  std::uint64_t targets = 0;
  for (Fields& fields :
       top.tables("threads", {"role", "count", "rate", "level", "methods", "class_methods", "side",
                              "generation", "policy", "shared", "owners", "keys", "writes"})) {
    const ThreadGroup& group = scenario.groups.emplace_back(read_group(fields, scenario));
    if (group.changes_methods()) {
      targets += std::uint64_t{std::max(group.count, 1U)} * scenario.graph.levels[group.level].classes;
    }
    if (targets > kMostTargets) {
      fields.refuse("count",
                    fmt::format("threads times the classes they change is more than {}", kMostTargets));
    }
  }
  if (scenario.total_threads() == 0) top.refuse("threads", "no group has a thread");
}

bool can_be_timed(Instrument instrument, const Scenario& scenario) {
  return std::ranges::any_of(scenario.groups, [&](const ThreadGroup& group) {
    switch (instrument) {
      case Instrument::cost:
        return group.role == Role::send && group.rate == 0;
      case Instrument::latency:
        return group.role == Role::send;
      case Instrument::paced_latency:
        return group.role == Role::send && group.rate > 0;
      case Instrument::attach:
        return group.role == Role::attach;
      case Instrument::swizzle:
        return group.role == Role::swizzle;
      case Instrument::association_read:
      case Instrument::association_write:
        return group.role == Role::associate;
      case Instrument::class_lifecycle:
        return group.role == Role::classes;
      case Instrument::weak:
        return group.role == Role::weak;
      case Instrument::synchronized:
        return group.role == Role::synchronize;
      case Instrument::grace_period:
        break;
    }
    return true;
  });
}

void read_thresholds(Fields& top, Scenario& scenario) {
  Fields::Names keys;
  for (const Threshold& known : known_thresholds()) keys.push_back(known.key);
  Fields fields = top.table("thresholds", keys);
  for (Threshold threshold : known_thresholds()) {
    if (!fields.has(threshold.key)) continue;
    if (threshold.key.ends_with("_bytes")) {
      threshold.bound = fields.size(threshold.key);
    } else if (threshold.figure != Threshold::Figure::time) {
      threshold.bound =
          fields.number(threshold.key, 0, 0, threshold.figure == Threshold::Figure::miss_ratio ? 1 : 1e15);
    } else if (can_be_timed(threshold.instrument, scenario)) {
      threshold.bound = to_seconds(fields.get<Duration>(threshold.key));
    }
    scenario.thresholds.push_back(threshold);
  }
  fields.finish("here: no thread of this scenario measures it");
}

}  // namespace

std::uint64_t ClassGraph::size() const {
  std::uint64_t classes = 0;
  for (const Level& level : levels) classes += level.classes;
  return classes;
}

unsigned Scenario::threads_of(Role role) const {
  unsigned threads = 0;
  for (const ThreadGroup& group : groups) threads += group.role == role ? group.count : 0;
  return threads;
}

std::vector<std::string> Scenario::roles() const {
  std::vector<std::string> names;
  for (std::size_t role = 0; role < kRoleNames.size(); ++role) {
    if (threads_of(static_cast<Role>(role)) > 0) names.emplace_back(kRoleNames[role]);
  }
  return names;
}

std::uint64_t Scenario::total_threads() const {
  std::uint64_t threads = 0;
  for (const ThreadGroup& group : groups) threads += group.count;
  return threads;
}

bool Scenario::set_senders(unsigned count) {
  const auto senders = std::ranges::find(groups, Role::send, &ThreadGroup::role);
  if (senders != groups.end()) senders->count = count;
  return senders != groups.end();
}

void Scenario::set_rate(std::string_view role, double rate) {
  for (ThreadGroup& group : groups) {
    if (name_of(group.role) == role && group.count > 0) group.rate = rate / threads_of(group.role);
  }
  // A threshold on sends per second is dropped, since every step with a low rate would miss it.
  if (role == name_of(Role::send))
    std::erase_if(thresholds,
                  [](const Threshold& each) { return each.figure == Threshold::Figure::sends_per_second; });
}

Scenario read_scenario(const Document& document, nlohmann::json& canonical) {
  // The format's number is checked before the keys, since a later format may have keys that this version
  // lacks.
  check_format(*document.root, document.origin + ":", kScenarioFormat);
  Fields top{document,
             {"format", "name", "description", "seed", "duration", "warm_up", "classes", "sends", "threads",
              "exact", "thresholds"},
             &canonical};
  Scenario scenario;
  top.integer("format", kScenarioFormat, 1, kScenarioFormat);
  scenario.name = top.line_of_text("name", 100);
  scenario.description = top.line_of_text("description", 500);
  scenario.seed = top.integer("seed", scenario.seed, 0, std::numeric_limits<std::uint64_t>::max());
  scenario.duration = top.get("duration", scenario.duration);
  if (scenario.duration == Duration{}) top.refuse("duration", "must be longer than 0");
  scenario.warm_up = top.get("warm_up", scenario.warm_up);
  scenario.graph = read_graph(
      top.table("classes", {"depth", "fan_out", "methods", "overrides", "class_methods", "bodies"}));

  Fields sends = top.table(
      "sends", {"kind", "spread", "selectors", "skew", "exponent", "phases", "phase_length", "changing"});
  read_sends(sends, scenario);
  read_groups(top, scenario);
  if (std::ranges::any_of(scenario.groups, &ThreadGroup::changes_methods)) {
    scenario.sends.changing = sends.number("changing", 0.1, 0.001, 0.9);
  } else if (sends.has("changing")) {
    sends.refuse("changing", "has no effect without threads that attach or swizzle");
  }
  sends.finish("with this spread");

  Fields exact = top.table("exact", {"sends", "changes"});
  scenario.exact_sends = exact.integer("sends", scenario.exact_sends, 1, 1'000'000'000);
  scenario.exact_changes = exact.integer("changes", scenario.exact_changes, 1, 1'000'000);
  read_thresholds(top, scenario);
  return scenario;
}

Scenario read_canonical_scenario(std::string_view json_text) {
  nlohmann::json unused;
  return read_scenario(parse_json(json_text, "scenario"), unused);
}

}  // namespace impel

// A scenario, read and checked. docs/scenarios.md describes each key.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/scenario/threshold.h"

namespace impel {

inline constexpr int kScenarioFormat = 1;
inline constexpr std::uint32_t kMethodBodies = 4096;

// A tree of classes. Level 0 is the root, and the last level, the leaves, receives the messages.
struct ClassGraph {
  struct Level {
    std::uint32_t classes = 1;
    std::uint32_t methods = 0;    // of each class
    std::uint32_t overrides = 0;  // how many of them, from the first, override the superclass's
  };

  std::vector<Level> levels;
  double class_methods = 0;
  std::uint32_t bodies = kMethodBodies;

  [[nodiscard]] std::uint64_t size() const;
};

enum class Spread { uniform, zipf, shuffled, phases };
enum class SendKind { plain, super, forwarded };

struct SendPattern {
  Spread spread = Spread::uniform;
  SendKind kind = SendKind::plain;
  std::uint32_t selectors = 0;  // for each leaf
  double skew = 0;
  double exponent = 0;
  std::uint32_t phases = 1;
  std::uint64_t phase_length = 0;
  double changing = 0;
};

enum class Role { send, attach, swizzle, associate, classes, renew, weak, synchronize };
inline constexpr std::array<std::string_view, 8> kRoleNames{"send",    "attach", "swizzle", "associate",
                                                            "classes", "renew",  "weak",    "synchronize"};
constexpr std::string_view name_of(Role role) { return kRoleNames[static_cast<std::size_t>(role)]; }

enum class AssociationPolicy { retain, copy, assign, retain_nonatomic, copy_nonatomic };

struct ThreadGroup {
  Role role = Role::send;
  unsigned count = 1;
  double rate = 0;  // operations a second on each thread; 0 for as many as possible

  // attach and swizzle
  unsigned level = 0;
  unsigned methods = 0;
  unsigned class_methods = 0;
  std::uint64_t generation = 0;

  // associate and synchronize
  bool shared = true;
  unsigned owners = 0;
  unsigned keys = 0;
  double writes = 0;
  AssociationPolicy policy = AssociationPolicy::retain;

  [[nodiscard]] bool changes_methods() const { return role == Role::attach || role == Role::swizzle; }
};

// The defaults are those of a trace, which has nothing but senders.
struct Scenario {
  std::string name;
  std::string description;
  std::uint64_t seed = 1;
  Duration duration = std::chrono::seconds{3};
  Duration warm_up = std::chrono::milliseconds{200};
  ClassGraph graph;
  SendPattern sends;
  std::vector<ThreadGroup> groups{ThreadGroup{}};  // at most one of them sends
  std::uint64_t exact_sends = 1'000'000;
  std::uint64_t exact_changes = 1'000;
  std::vector<Threshold> thresholds;

  // The levels in which a send looks for its method: a `super` send skips the leaves.
  [[nodiscard]] std::size_t searched_levels() const {
    return graph.levels.size() - (sends.kind == SendKind::super ? 1 : 0);
  }
  // The warm-up is shortened too if the run is shorter than the scenario's own duration.
  [[nodiscard]] Duration warm_up_before(Duration measured) const {
    return measured < duration ? std::min(warm_up, measured / 4) : warm_up;
  }
  [[nodiscard]] unsigned threads_of(Role role) const;
  [[nodiscard]] std::uint64_t total_threads() const;
  // The names of the roles that have threads.
  [[nodiscard]] std::vector<std::string> roles() const;
  // False if the scenario has no senders.
  bool set_senders(unsigned count);
  // Shares `rate` out among the threads of a role, which is given by its name.
  void set_rate(std::string_view role, double rate);
};

struct Document;

// `canonical` receives the same scenario with every default filled in and every name spelled one way.
// Throws InputError.
[[nodiscard]] Scenario read_scenario(const Document& document, nlohmann::json& canonical);
[[nodiscard]] Scenario read_canonical_scenario(std::string_view json_text);

}  // namespace impel

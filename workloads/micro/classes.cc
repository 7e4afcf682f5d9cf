// Benchmarks of building classes, of their memory use, and of changing their methods.
#include <fmt/core.h>

#include "workloads/micro/class_graph.h"
#include "workloads/micro/memory_growth.h"
#include "workloads/micro/side_by_side.h"
#include "workloads/micro/suite.h"

namespace impel::micro {
namespace {

constexpr std::uint32_t kManyLeaves = 5000;

// Everything that becomes resident: selectors, classes, methods, instances, and caches that have settled.
void weigh(Suite& suite, State& state) {
  ClassGraph graph{kManyLeaves};
  const MemoryGrowth growth;
  bool right = true;
  for (auto _ : state) {
    graph.build(suite.library);
    for (int pass = 0; pass < ClassGraph::kWarmingPasses; ++pass)
      right &= send_all(suite.library, graph.sends());
  }
  if (!right) return suite.report(state, false);
  state.counters[kBytesCounter] = growth.bytes() / kManyLeaves;
}

void build(Suite& suite, State& state, std::uint32_t leaves) {
  ClassGraph graph{leaves};
  bool right = true;
  for (auto _ : state) {
    graph.build(suite.library);
    right &= send_all(suite.library, graph.sends());
  }
  suite.report(state, right);
}

// Each iteration calls `change`, which changes the root class and returns a selector and the body that must
// answer it. The iteration then sends that selector to every leaf.
void change_then_send(Suite& suite, State& state, const ClassGraph& graph, auto change) {
  std::vector<Send> sends;
  for (id leaf : graph.instances()) sends.push_back(graph.root_send(leaf, 0));
  bool right = send_all(suite.library, sends);
  std::uint32_t count = 0;
  for (auto _ : state) {
    const auto [selector, body] = change(++count);
    for (Send& send : sends) send = {send.receiver, selector, answer_of(body)};
    right &= send_all(suite.library, sends);
  }
  suite.report(state, right);
}

void add_root_method(Suite& suite, State& state, bool send_the_new_one) {
  const Library& library = suite.library;
  const auto graph = ClassGraph::warm(library, 1000);
  std::vector<SEL> fresh(state.max_iterations + 1);
  for (SEL& selector : fresh) selector = library.sel_registerName(new_name().c_str());
  change_then_send(suite, state, graph, [&](std::uint32_t count) {
    const std::uint32_t body = count % kMethodBodies;
    library.class_addMethod(graph.root(), fresh[count], implementation_of(body), kBodyTypes);
    return send_the_new_one ? std::pair{fresh[count], body} : std::pair{graph.root_send(nil, 0).selector, 0U};
  });
}

void swizzle_root_method(Suite& suite, State& state, std::uint32_t leaves) {
  const Library& library = suite.library;
  const auto graph = ClassGraph::warm(library, leaves);
  SEL selector = graph.root_send(nil, 0).selector;
  Method method = library.class_getInstanceMethod(graph.root(), selector);
  change_then_send(suite, state, graph, [&](std::uint32_t count) {
    library.method_setImplementation(method, implementation_of(count % 2));
    return std::pair{selector, count % 2};
  });
}

void attach_to_root(Suite& suite, State& state) {
  const auto graph = ClassGraph::warm(suite.library, 100);
  SEL selector = graph.root_send(nil, 0).selector;
  change_then_send(suite, state, graph, [&](std::uint32_t count) {
    attach_method(suite.library, graph.root(), selector, count % 2);
    return std::pair{selector, count % 2};
  });
}

}  // namespace

// These leave classes and methods behind, so each has a fixed number of iterations.
void add_class_benchmarks(Suite& suite) {
  const auto add = [&](const std::string& name, int iterations, std::function<void(State&)> body,
                       const std::optional<Suite::Setting>& setting = {}) {
    return suite.add(name, std::move(body), setting)->Iterations(iterations)->UseRealTime();
  };
  if (ClassGraph::fits_in(suite.library, kManyLeaves))
    add("classes/memory_a_leaf", 1, [&](State& state) { weigh(suite, state); });
  for (const std::uint32_t leaves : {kManyLeaves / 10, kManyLeaves}) {
    if (!ClassGraph::fits_in(suite.library, leaves)) continue;
    add(fmt::format("classes/build/leaves:{}", leaves), 1,
        [&, leaves](State& state) { build(suite, state, leaves); });
  }
  add("change/add_root_method/send_it", 20, [&](State& state) { add_root_method(suite, state, true); });
  add("change/add_root_method/send_another", 20, [&](State& state) { add_root_method(suite, state, false); });
  if (!suite.library.limitation(Role::swizzle))
    add("change/swizzle_root_method", 200, [&](State& state) { swizzle_root_method(suite, state, 1000); });

  for (const auto& policy : suite.settings(IMPEL_OPTION_POLICY)) {
    add(
        "policy/attach/" + policy.value, 1000, [&](State& state) { attach_to_root(suite, state); }, policy)
        ->ThreadRange(1, 2);
    add(
        "policy/swizzle/" + policy.value, 5000, [&](State& state) { swizzle_root_method(suite, state, 100); },
        policy)
        ->ThreadRange(1, 2);
  }
}

}  // namespace impel::micro

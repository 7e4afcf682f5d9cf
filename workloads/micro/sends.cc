// Benchmarks of sends that hit the cache, and of plain indirect calls as a lower bound.
#include <fmt/core.h>

#include "workloads/micro/class_graph.h"
#include "workloads/micro/suite.h"
#include "workloads/run/runtimes.h"

namespace impel::micro {
namespace {

void send_one(Suite& suite, State& state, const Library& library, Send send) {
  const auto [receiver, selector, answer] = send;
  if (const Body msg_send = library.msg_send) {
    repeat(suite, state, answer, [=] { return msg_send(receiver, selector); });
  } else {
    repeat(suite, state, answer, [=, lookup = library.objc_msg_lookup] {
      return function_cast<Body>(lookup(receiver, selector))(receiver, selector);
    });
  }
}

void bare_jump(Suite& suite, State& state, const Library& jumper) {
  Body method = kBodies[0];
  send_one(suite, state, jumper, {nil, reinterpret_cast<SEL>(&method), answer_of(0)});
}

void send_to_super(Suite& suite, State& state, const ClassGraph& graph) {
  const auto [receiver, selector, answer] = graph.root_send(graph.instances().front(), 0);
  objc_super super{receiver, graph.root()};
  repeat(suite, state, answer, [=, &super, lookup = suite.library.objc_msg_lookup_super] {
    return function_cast<Body>(lookup(&super, selector))(receiver, selector);
  });
}

void forward(Suite& suite, State& state, const ClassGraph& graph) {
  Send send = graph.root_send(suite.test_objects().create(), 0);
  TestObjects::payload(send.receiver).target = graph.instances().front();
  send_one(suite, state, suite.library, send);
  suite.library.object_dispose(send.receiver);
}

// The receiver is only a tag, for which the runtime is given the leaf's class.
void send_to_small_object(Suite& suite, State& state, const ClassGraph& graph) {
  constexpr std::uintptr_t kTag = 1;
  suite.library.objc_registerSmallObjectClass_np(isa_of(graph.instances().front()), kTag);
  send_one(suite, state, suite.library, graph.root_send(reinterpret_cast<id>(kTag), 0));
}

}  // namespace

// Outside the unnamed namespace, where the compiler would know that nothing overrides it.
struct VirtualReceiver {
  virtual ~VirtualReceiver() = default;
  [[gnu::noinline]] virtual std::uint32_t answer() { return answer_of(0); }
};

void add_send_benchmarks(Suite& suite) {
  const Library& library = suite.library;
  const auto add_threaded = [&](const std::string& name, std::function<void(State&)> body) {
    suite.add(name, std::move(body))->UseRealTime()->ThreadRange(1, 2);
  };
  if (library.family() == Library::Family::bare_jump) {
    add_threaded("send/hot", [&](State& state) { bare_jump(suite, state, library); });
    return;
  }

  add_threaded("reference/virtual_call", [&](State& state) {
    VirtualReceiver object;
    VirtualReceiver* receiver = &object;
    benchmark::DoNotOptimize(receiver);
    repeat(suite, state, answer_of(0), [=] { return receiver->answer(); });
  });
  const auto jumper = made_once([] { return Library{RuntimeRegistry{}.find("bare-jump").library}; });
  add_threaded("reference/bare_jump", [&suite, jumper](State& state) { bare_jump(suite, state, jumper()); });

  const auto one_leaf = made_once([&] { return ClassGraph::warm(library, 1); });
  add_threaded("send/hot", [&, one_leaf](State& state) {
    send_one(suite, state, library, one_leaf().root_send(one_leaf().instances().front(), 0));
  });
  if (!library.limitation(SendKind::super)) {
    suite.add("send/super", [&, one_leaf](State& state) { send_to_super(suite, state, one_leaf()); })
        ->UseRealTime();
  }
  if (const auto limitation = library.limitation(SendKind::forwarded); !limitation || limitation->emulated) {
    suite.add("send/forwarded", [&, one_leaf](State& state) { forward(suite, state, one_leaf()); })
        ->UseRealTime();
  }
  if (library.objc_registerSmallObjectClass_np) {
    suite
        .add("send/small_object",
             [&, one_leaf](State& state) { send_to_small_object(suite, state, one_leaf()); })
        ->UseRealTime();
  }

  const auto over_leaves = [&](std::uint32_t leaves, ClassGraph::Bodies bodies) {
    return [&, graph = made_once([&, leaves, bodies] { return ClassGraph::warm(library, leaves, bodies); })](
               State& state) {
      const auto sends = graph().sends();
      bool right = true;
      for (auto _ : state) right &= send_all(library, sends);
      suite.report(state, right, sends.size());
    };
  };
  using enum ClassGraph::Bodies;
  for (const std::uint32_t leaves : {100, 5000}) {
    if (!ClassGraph::fits_in(library, leaves)) continue;
    suite.add(fmt::format("send/leaves:{}/distinct_bodies", leaves), over_leaves(leaves, distinct))
        ->UseRealTime();
    suite.add(fmt::format("send/leaves:{}/one_body", leaves), over_leaves(leaves, one))->UseRealTime();
  }
  for (const auto& policy : suite.settings(IMPEL_OPTION_POLICY)) {
    // With distinct bodies, the jump to the method would favour the policy with more collisions.
    suite.add("policy/hit/" + policy.value, over_leaves(100, one), policy)->UseRealTime()->ThreadRange(1, 2);
  }
}

}  // namespace impel::micro

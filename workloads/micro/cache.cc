// Inside Impel's caches: misses, growth and grace periods. Only the named part of an iteration is timed.
#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "workloads/micro/class_graph.h"
#include "workloads/micro/suite.h"

namespace impel::micro {
namespace {

constexpr std::uint32_t kMissesAClass = 24;

double seconds_taken(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

// A subclass of the graph's root with one instance. It has had one send, so it is initialised.
class ColdClass {
 public:
  ColdClass(const Library& library, const ClassGraph& graph)
      : library_{library},
        class_{library.create_class(new_name(), graph.root(), {})},
        instance_{library.class_createInstance(class_, sizeof(Class))} {
    library.send<std::uint32_t>(instance_, graph.root_send(instance_, 0).selector);
  }
  ColdClass(const ColdClass&) = delete;
  ColdClass& operator=(const ColdClass&) = delete;
  ~ColdClass() {
    library_.object_dispose(instance_);
    library_.objc_disposeClassPair(class_);
  }

  [[nodiscard]] id instance() const { return instance_; }
  [[nodiscard]] impel_class_statistics statistics() const {
    impel_class_statistics now;
    library_.impel_get_class_statistics(class_, &now, sizeof now);
    return now;
  }

 private:
  const Library& library_;
  Class class_;
  id instance_;
};

// First sends to a new class, with whatever growth they cause.
void miss(Suite& suite, State& state, const ClassGraph& graph) {
  bool right = true;
  for (auto _ : state) {
    const ColdClass cls{suite.library, graph};
    std::array<Send, kMissesAClass> sends;
    for (std::uint32_t index = 0; index < sends.size(); ++index)
      sends[index] = graph.root_send(cls.instance(), index + 1);
    const auto misses_before = cls.statistics().misses;
    state.SetIterationTime(seconds_taken([&] { right &= send_all(suite.library, sends); }));
    right &= cls.statistics().misses == misses_before + sends.size();
  }
  suite.report(state, right, kMissesAClass);
}

// The misses that replace a table with a larger one, as a class meets the root's 400 selectors.
void growth(Suite& suite, State& state, const ClassGraph& graph) {
  std::optional<ColdClass> cls;
  std::uint32_t method = 0;
  bool right = true;
  for (auto _ : state) {
    double seconds = 0;
    for (bool grew = false; !grew; method = (method + 1) % ClassGraph::kRootMethods) {
      if (method == 0) cls.emplace(suite.library, graph);
      const Send send = graph.root_send(cls->instance(), method);
      const auto slots = cls->statistics().slots;
      seconds = seconds_taken([&] { right &= send_all(suite.library, {&send, 1}); });
      grew = cls->statistics().slots > slots;
    }
    state.SetIterationTime(seconds);
  }
  suite.report(state, right);
}

// From the retirement of one table until it is freed, while other threads send.
void grace_period(Suite& suite, State& state, const ClassGraph& graph, int senders) {
  const Library& library = suite.library;
  std::atomic<bool> right = true;
  std::vector<std::jthread> threads(senders);
  for (auto& thread : threads) {
    thread = std::jthread{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!send_all(library, graph.sends())) right = false;
      }
    }};
  }
  for (auto _ : state) {
    std::ignore = ColdClass{library, graph}.instance();
    impel_statistics now;
    library.impel_get_statistics(&now, sizeof now);
    const auto retired = now.retired;
    state.SetIterationTime(seconds_taken([&] {
      do {
        library.impel_reclaim();
        library.impel_get_statistics(&now, sizeof now);
      } while (now.freed < retired);
    }));
  }
  threads.clear();
  suite.report(state, right);
}

}  // namespace

void add_cache_benchmarks(Suite& suite) {
  for (const auto& policy : suite.settings(IMPEL_OPTION_POLICY)) {
    const auto graph = made_once([&] { return ClassGraph::warm(suite.library, 1); });
    const auto add = [&](const std::string& name, int iterations, auto body) {
      return suite.add(
                      name, [&, graph, body](State& state) { body(suite, state, graph()); }, policy)
          ->Iterations(iterations)
          ->UseManualTime();
    };
    add("policy/miss/" + policy.value, 5000, miss)->ThreadRange(1, 2);
    add("policy/growth/" + policy.value, 2000, growth)->ThreadRange(1, 2);
    for (const int senders : {0, 1}) {
      add(fmt::format("policy/grace_period/{}/senders:{}", policy.value, senders), 1000,
          [senders](auto&... arguments) { grace_period(arguments..., senders); });
    }
  }
}

}  // namespace impel::micro

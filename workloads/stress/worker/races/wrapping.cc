// The usual swizzle: a wrapper is exchanged with a method, and reaches that method by sending its own
// selector. A send that overlaps the exchange runs the wrapper once or not at all.
#include <fmt/format.h>

#include <utility>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// An exchange is never undone, since that is not safe while a wrapper runs. So each needs a class of its own.
constexpr unsigned kWrappedClasses = 128;
constexpr unsigned kWrappedSendsInStep = 512;

SEL wrapper_name;

std::uint32_t wrapped_method(id, SEL) { return 0; }

// Returns how many wrappers ran.
std::uint32_t wrapper_method(id self, SEL) {
  thread_local bool is_inside = false;
  if (std::exchange(is_inside, true)) {
    violation("a send during method_exchangeImplementations", "one method to hold the wrapper",
              "both held it, so the wrapper called itself");
  }
  const auto inner = stressed_runtime().send<std::uint32_t>(self, wrapper_name);
  is_inside = false;
  return inner + 1;
}

struct WrappedInstances {
  std::vector<id> all;
  std::atomic<std::size_t> next = 0;  // the earlier ones' exchanges have returned

  ~WrappedInstances() {
    for (id instance : all) stressed_runtime().object_dispose(instance);
  }
};

}  // namespace

void add_method_wrapper(Round& round) {
  const StressedRuntime& runtime = stressed_runtime();
  // A runtime may treat -init specially, and so take longer over its exchange.
  const MethodDefinition wrapped =
      runtime.method(round.random.chance(0.5) ? "init" : "wrapped", wrapped_method, kBodyTypes);
  const MethodDefinition wrapper = runtime.method("wrapper", wrapper_method, kBodyTypes);
  wrapper_name = wrapper.selector;
  auto& instances = round.make<WrappedInstances>();
  for (unsigned i = 0; i < kWrappedClasses; ++i) {
    Class cls = round.create_class(fmt::format("Wrapped{}", i), Nil, {wrapped, wrapper});
    instances.all.push_back(runtime.class_createInstance(cls, sizeof(Class)));
  }
  round.add_threads("send-wrapped", 2, [&instances, name = wrapped.selector](RacingThread& thread) {
    while (thread.goes_on()) {
      for (unsigned i = 0; i < kWrappedSendsInStep; ++i) {
        const std::size_t next = instances.next.load(std::memory_order_acquire);
        const bool is_done = next == kWrappedClasses;
        if (stressed_runtime().send<std::uint32_t>(instances.all[is_done ? 0 : next], name) == 0 && is_done) {
          violation("a send after method_exchangeImplementations", "the wrapper", "the wrapped method");
        }
      }
    }
  });
  round.add_threads(
      "wrap", 1, [&instances, names = std::array{wrapped.selector, wrapper.selector}](RacingThread& thread) {
        for (std::size_t next = 0; thread.goes_on();) {
          thread.pause_briefly();
          if (next == kWrappedClasses) {
            nap();  // ending here would end the round for the other threads too
            continue;
          }
          Class cls = isa_of(instances.all[next]);
          const std::uint64_t first = thread.random.below(2);
          stressed_runtime().method_exchangeImplementations(
              stressed_runtime().class_getInstanceMethod(cls, names[first]),
              stressed_runtime().class_getInstanceMethod(cls, names[1 - first]));
          instances.next.store(++next, std::memory_order_release);
        }
      });
}

}  // namespace impel

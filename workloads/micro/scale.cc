// Checks whether time and memory grow in proportion to a program. Each benchmark runs at two sizes, ten times
// apart.
#include <fmt/core.h>

#include "workloads/micro/class_graph.h"
#include "workloads/micro/memory_growth.h"
#include "workloads/micro/suite.h"

namespace impel::micro {
namespace {

// Gives `cls`, or a new subclass, a method with that body, and returns the class that has it.
using Step = Class (*)(const Library& library, Class cls, SEL selector, std::uint32_t body);

Class by_subclass(const Library& library, Class cls, SEL selector, std::uint32_t body) {
  return library.create_class(new_name(), cls, {{selector, implementation_of(body)}});
}

Class by_method(const Library& library, Class cls, SEL selector, std::uint32_t body) {
  library.class_addMethod(cls, selector, implementation_of(body), kBodyTypes);
  return cls;
}

Class by_category(const Library& library, Class cls, SEL selector, std::uint32_t body) {
  attach_method(library, cls, selector, body);
  return cls;
}

void grow_program(Suite& suite, State& state, Step step, std::uint32_t items) {
  const Library& library = suite.library;
  Class root = library.create_class(new_name(), Nil, {});
  const MemoryGrowth growth;
  bool right = true;
  for (auto _ : state) {
    for (std::uint32_t item = 0; item < items; ++item) {
      SEL selector = library.sel_registerName(new_name().c_str());
      const std::uint32_t body = item % kMethodBodies;
      id instance = library.class_createInstance(step(library, root, selector, body), sizeof(Class));
      right &= library.send<std::uint32_t>(instance, selector) == answer_of(body);
      library.object_dispose(instance);
    }
  }
  suite.report(state, right, items);
  state.counters["bytes_an_item"] = growth.bytes() / items;
}

}  // namespace

void add_scale_benchmarks(Suite& suite) {
  // Only Impel has a call that attaches a category.
  if (suite.library.family() != Library::Family::impel) return;
  const auto add = [&](const char* kind, Step step) {
    for (const std::uint32_t items : {10'000, 100'000}) {
      suite
          .add(fmt::format("scale/{}:{}", kind, items),
               [&, step, items](State& state) { grow_program(suite, state, step, items); })
          ->Iterations(1)
          ->UseRealTime();
    }
  };
  add("classes", by_subclass);
  add("selectors", by_method);
  add("categories", by_category);
}

}  // namespace impel::micro

// The roles that change methods under the senders: attach and swizzle.
#include <fmt/format.h>

#include <thread>

#include "workloads/worker/roles/task.h"

namespace impel {
namespace {

// Repeatedly picks a random class of its lane, and changes that class's methods to their next version.
class MethodChanger : public Task {
 public:
  MethodChanger(RunContext& context, Instrument instrument, const Plan::Lane& lane, Random random)
      : Task{context, {instrument}}, lane_{lane}, instrument_{instrument}, random_{random} {}

 protected:
  struct Change {
    Class cls;
    Watch& watch;
    Watch::Version version;
  };

  Change next_change() {
    const auto index = static_cast<std::uint32_t>(random_.below(lane_.classes));
    Watch& watch = generation_->watches[lane_.first_watch + index];
    const Watch::Version last = watch.state().finished();
    // All classes start at the same version. Each one's first change jumps by a different amount, so that one
    // class's method cannot be mistaken for another's.
    const Watch::Version step = last == 0 ? 1 + index * 61 % 1021 : 1;
    return {generation_->classes[lane_.first_class + index], watch, last + step};
  }

  void apply(const Change& change, std::invocable auto operation) {
    change.watch.begin_change(change.version);
    const Ticks start = read_ticks();
    operation();
    const Ticks end = read_ticks();
    change.watch.end_change(change.version);
    record(instrument_, start, end);
  }

  const Plan::Lane& lane_;
  std::shared_ptr<Generation> generation_;

 private:
  Instrument instrument_;
  Random random_;
};

class Attacher final : public MethodChanger {
 public:
  Attacher(const GroupSetup& setup, const Plan::Lane& lane, Random random)
      : MethodChanger{setup.context, Instrument::attach, lane, random},
        group_{setup.group},
        methods_(lane.methods.size()) {}

  void step(Ticks) override {
    if (!make_room()) return std::this_thread::yield();
    const Change change = next_change();
    for (std::size_t i = 0; i < methods_.size(); ++i) {
      const Plan::Method& method = lane_.methods[i];
      methods_[i] = {context_.inputs.selectors[method.selector],
                     function_cast<void (*)()>(implementation_of(method.body + change.version)), kBodyTypes};
    }
    apply(change, [&] { attach(change.cls); });
    meter.attaches.add();
  }

 private:
  // Moves to a new generation if this one is full. Returns false if another thread is still building the next
  // one, and this one already has twice its limit of categories.
  bool make_room() {
    Generations& generations = context_.generations;
    generations.refresh(generation_);

    if (generation_->categories >= group_.generation && generations.renew(generation_->number, meter)) {
      generations.refresh(generation_);
    }
    generations.dispose_of_abandoned(meter);
    return generation_->categories++ < 2 * group_.generation;
  }

  void attach(Class cls) {
    const Library& library = context_.library;
    if (library.impel_attach_categories) {
      const impel_category category{.name = "Storm",
                                    .methods = methods_.data(),
                                    .method_count = group_.methods,
                                    .class_methods = methods_.data() + group_.methods,
                                    .class_method_count = group_.class_methods};
      return expect(library.impel_attach_categories(cls, &category, 1),
                    "the runtime refused a valid category");
    }

    for (std::size_t i = 0; i < methods_.size(); ++i) {
      library.class_replaceMethod(i < group_.methods ? cls : isa_of(cls), const_cast<SEL>(methods_[i].name),
                                  function_cast<IMP>(methods_[i].implementation), kBodyTypes);
    }
  }

  const ThreadGroup& group_;
  std::vector<impel_method> methods_;
};

// Rotates through the three runtime calls that can swizzle a method.
class Swizzler final : public MethodChanger {
 public:
  Swizzler(RunContext& context, const Plan::Lane& lane, Random random)
      : MethodChanger{context, Instrument::swizzle, lane, random} {}

  // An exchange needs a second method. It lives in a class of its own, which nothing is sent to.
  void prepare() override {
    const Library& library = context_.library;
    SEL selector = library.sel_registerName("spare");
    spare_ =
        library.class_getInstanceMethod(library.create_class(fmt::format("ImpelSpare{}", lane_.first_watch),
                                                             Nil, {{selector, implementation_of(0)}}),
                                        selector);
  }

  void step(Ticks) override {
    const Library& library = context_.library;
    context_.generations.refresh(generation_);
    const Change change = next_change();
    const Plan::Method& planned = lane_.methods.front();
    Class side = planned.class_side ? isa_of(change.cls) : change.cls;
    SEL selector = context_.inputs.selectors[planned.selector];
    const IMP next = implementation_of(planned.body + change.version);
    Method method = library.class_getInstanceMethod(side, selector);
    switch (meter.swizzles.total() % 3) {
      case 0:
        apply(change, [&] { library.method_setImplementation(method, next); });
        break;
      case 1:
        apply(change, [&] { library.class_replaceMethod(side, selector, next, kBodyTypes); });
        break;
      default:
        library.method_setImplementation(spare_, next);
        apply(change, [&] { library.method_exchangeImplementations(method, spare_); });
    }
    meter.swizzles.add();
  }

 private:
  Method spare_ = nullptr;
};

}  // namespace

Tasks make_method_changers(const GroupSetup& setup) {
  Tasks tasks;
  for (const Plan::Lane& lane : setup.context.plan.lanes) {
    if (lane.group != setup.group_index || tasks.size() == setup.group.count) continue;
    const Random random = setup.random_for(tasks.size());
    if (lane.is_category) {
      tasks.push_back(std::make_unique<Attacher>(setup, lane, random));
    } else {
      tasks.push_back(std::make_unique<Swizzler>(setup.context, lane, random));
    }
  }
  return tasks;
}

}  // namespace impel

// Checks that +initialize runs once per class, superclass first, and that other threads' messages wait until
// it ends.
#include <fmt/format.h>

#include <thread>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using std::memory_order_relaxed;

constexpr unsigned kChains = 48;
constexpr unsigned kChainLength = 3;

// Relaxed, since ordering these is the runtime's job.
struct FreshClass {
  Class cls = Nil;
  id instance = nil;
  const FreshClass* parent = nullptr;
  const FreshClass* sends_to = nullptr;  // a subclass, to which its +initialize sends a message
  std::atomic<std::thread::id> initializer;
  std::atomic<bool> has_ended = false;

  [[nodiscard]] bool is_usable() const {
    return has_ended.load(memory_order_relaxed) ||
           initializer.load(memory_order_relaxed) == std::this_thread::get_id();
  }
  [[nodiscard]] std::string state() const {
    const bool has_begun = initializer.load(memory_order_relaxed) != std::thread::id{};
    return fmt::format("that of {} {}", stressed_runtime().class_getName(cls),
                       has_begun ? "still running on another thread" : "not begun");
  }
};

// Only one instance may exist at a time, since the methods find it through a global.
class FreshClasses {
 public:
  explicit FreshClasses(Round& round) {
    current_ = this;
    const StressedRuntime& runtime = stressed_runtime();
    const std::vector methods{runtime.method("initialize", initialize, "v16@0:8", true),
                              runtime.method("checked", class_method, "v16@0:8", true),
                              runtime.method("checked", instance_method, "v16@0:8")};
    for (std::size_t i = 0; i < all_.size(); ++i) {
      FreshClass& fresh = all_[i];
      const std::size_t depth = i % kChainLength;
      if (depth > 0) fresh.parent = &all_[i - 1];
      if (depth + 1 < kChainLength && round.random.chance(0.25)) fresh.sends_to = &all_[i + 1];
      fresh.cls = round.create_class(fmt::format("FreshClass{}", i), depth > 0 ? all_[i - 1].cls : Nil,
                                     depth > 0 ? std::vector<MethodDefinition>{} : methods);
      by_class_[fresh.cls] = &fresh;
    }
    for (FreshClass& each : all_) each.instance = runtime.class_createInstance(each.cls, sizeof(Class));
  }
  FreshClasses(const FreshClasses&) = delete;
  FreshClasses& operator=(const FreshClasses&) = delete;
  ~FreshClasses() {
    for (const FreshClass& fresh : all_) stressed_runtime().object_dispose(fresh.instance);
  }

  // All threads send to the same uninitialized chain of classes, and move to the next chain when any thread's
  // send returns. Returns false when no chain is left.
  bool send_to_coldest(Random& random) {
    unsigned chain = coldest_.load(memory_order_relaxed);
    if (chain == kChains) return false;
    send_to(all_[chain * kChainLength + random.below(kChainLength)], random.chance(0.5));
    coldest_.compare_exchange_strong(chain, chain + 1, memory_order_relaxed);
    return true;
  }

 private:
  void send_to(const FreshClass& fresh, bool class_side) const {
    stressed_runtime().send<void>(class_side ? reinterpret_cast<id>(fresh.cls) : fresh.instance, selector_);
    scoreboard().sends.fetch_add(1, memory_order_relaxed);
  }

  static void check_usable(const FreshClass* fresh, const char* method, Class receiver) {
    for (; fresh != nullptr; fresh = fresh->parent) {
      if (fresh->is_usable()) continue;
      violation(fmt::format("{} of {}", method, stressed_runtime().class_getName(receiver)),
                "to run only after the +initialize of each class above it", fresh->state());
    }
  }

  static void class_method(Class self, SEL) { check_usable(current_->by_class_.at(self), "a method", self); }
  static void instance_method(id self, SEL name) { class_method(isa_of(self), name); }

  static void initialize(Class self, SEL) {
    FreshClass& fresh = *current_->by_class_.at(self);
    if (fresh.initializer.exchange(std::this_thread::get_id(), memory_order_relaxed) != std::thread::id{}) {
      violation(fmt::format("+[{} initialize]", stressed_runtime().class_getName(self)), "once",
                "a second time");
    }
    check_usable(fresh.parent, "+initialize", self);
    // These sends run inside +initialize. A runtime that caches them would let other threads' sends through
    // too early.
    for (const bool class_side : {false, true}) {
      current_->send_to(fresh, class_side);
      if (fresh.sends_to != nullptr) current_->send_to(*fresh.sends_to, class_side);
    }
    nap();
    fresh.has_ended.store(true, memory_order_relaxed);
  }

  static inline FreshClasses* current_;

  SEL selector_ = stressed_runtime().selector("checked");
  std::array<FreshClass, kChains * kChainLength> all_;
  std::map<Class, FreshClass*> by_class_;
  std::atomic<unsigned> coldest_ = 0;
};

}  // namespace

void add_initializers(Round& round) {
  round.add_threads("initialize", 3, [&classes = round.make<FreshClasses>(round)](RacingThread& thread) {
    while (thread.goes_on() && classes.send_to_coldest(thread.random)) thread.pause_briefly();
  });
}

}  // namespace impel

// +initialize: once a class, superclass first, and no other thread gets a message through until it has ended.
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
struct Newcomer {
  Class cls = Nil;
  id instance = nil;
  const Newcomer* parent = nullptr;
  const Newcomer* greets = nullptr;  // a subclass, to which its +initialize sends a message
  std::atomic<std::thread::id> initializer;
  std::atomic<bool> has_ended = false;

  [[nodiscard]] bool is_usable() const {
    return has_ended.load(memory_order_relaxed) ||
           initializer.load(memory_order_relaxed) == std::this_thread::get_id();
  }
  [[nodiscard]] std::string state() const {
    const bool has_begun = initializer.load(memory_order_relaxed) != std::thread::id{};
    return fmt::format("that of {} {}", subject().class_getName(cls),
                       has_begun ? "still running on another thread" : "not begun");
  }
};

// One at a time, since a method can find it only through a global.
class Newcomers {
 public:
  explicit Newcomers(Round& round) {
    current_ = this;
    const Subject& runtime = subject();
    const std::vector methods{runtime.method("initialize", initialize, "v16@0:8", true),
                              runtime.method("greet", greet_class, "v16@0:8", true),
                              runtime.method("greet", greet_instance, "v16@0:8")};
    for (std::size_t i = 0; i < all_.size(); ++i) {
      Newcomer& newcomer = all_[i];
      const std::size_t depth = i % kChainLength;
      if (depth > 0) newcomer.parent = &all_[i - 1];
      if (depth + 1 < kChainLength && round.random.chance(0.25)) newcomer.greets = &all_[i + 1];
      newcomer.cls = round.create_class(fmt::format("Newcomer{}", i), depth > 0 ? all_[i - 1].cls : Nil,
                                        depth > 0 ? std::vector<MethodDefinition>{} : methods);
      by_class_[newcomer.cls] = &newcomer;
    }
    for (Newcomer& each : all_) each.instance = runtime.class_createInstance(each.cls, sizeof(Class));
  }
  Newcomers(const Newcomers&) = delete;
  Newcomers& operator=(const Newcomers&) = delete;
  ~Newcomers() {
    for (const Newcomer& newcomer : all_) subject().object_dispose(newcomer.instance);
  }

  // All threads go for the same chain, and move on when one of them is through. False when none is left.
  bool greet_coldest(Random& random) {
    unsigned chain = coldest_.load(memory_order_relaxed);
    if (chain == kChains) return false;
    greet(all_[chain * kChainLength + random.below(kChainLength)], random.chance(0.5));
    coldest_.compare_exchange_strong(chain, chain + 1, memory_order_relaxed);
    return true;
  }

 private:
  void greet(const Newcomer& newcomer, bool class_side) const {
    subject().send<void>(class_side ? reinterpret_cast<id>(newcomer.cls) : newcomer.instance, greet_);
    scoreboard().sends.fetch_add(1, memory_order_relaxed);
  }

  static void check_usable(const Newcomer* newcomer, const char* method, Class receiver) {
    for (; newcomer != nullptr; newcomer = newcomer->parent) {
      if (newcomer->is_usable()) continue;
      violation(fmt::format("{} of {}", method, subject().class_getName(receiver)),
                "to run only after the +initialize of each class above it", newcomer->state());
    }
  }

  static void greet_class(Class self, SEL) { check_usable(current_->by_class_.at(self), "a method", self); }
  static void greet_instance(id self, SEL name) { greet_class(isa_of(self), name); }

  static void initialize(Class self, SEL) {
    Newcomer& newcomer = *current_->by_class_.at(self);
    if (newcomer.initializer.exchange(std::this_thread::get_id(), memory_order_relaxed) !=
        std::thread::id{}) {
      violation(fmt::format("+[{} initialize]", subject().class_getName(self)), "once", "a second time");
    }
    check_usable(newcomer.parent, "+initialize", self);
    // A runtime that caches these answers lets the other threads through.
    for (const bool class_side : {false, true}) {
      current_->greet(newcomer, class_side);
      if (newcomer.greets != nullptr) current_->greet(*newcomer.greets, class_side);
    }
    nap();
    newcomer.has_ended.store(true, memory_order_relaxed);
  }

  static inline Newcomers* current_;

  SEL greet_ = subject().selector("greet");
  std::array<Newcomer, kChains * kChainLength> all_;
  std::map<Class, Newcomer*> by_class_;
  std::atomic<unsigned> coldest_ = 0;
};

}  // namespace

void add_initializers(Round& round) {
  round.add_threads("initialize", 3, [&newcomers = round.make<Newcomers>(round)](Actor& actor) {
    while (actor.goes_on() && newcomers.greet_coldest(actor.random)) actor.dawdle();
  });
}

}  // namespace impel

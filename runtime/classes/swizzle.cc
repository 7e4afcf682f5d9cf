// Changing the implementation of a method that exists. Caches point at methods, so none is touched.
// An exchange must change two methods at one instant. The usual replacement calls the original by sending its
// own selector, so if both methods held the replacement, even briefly, it would call itself until the stack
// ran out. Nothing says which of the two is the replacement, so no order of two stores is safe. Instead:
// 1. Both methods are marked, which makes probes miss them and read them through implementation_of().
// 2. One store commits the exchange. From then on, readers of a marked method take its implementation from
//    the record of the exchange.
// 3. The implementations are stored, and the marks are cleared.
// Writers hold classes_lock(). Readers take no lock, and never wait for a writer that has been stopped.
#include <array>

#include "base/counters.h"
#include "base/faults.h"
#include "classes/change.h"
#include "classes/traits.h"
#include "classes/version.h"

namespace impel {
namespace {

// Every store is a release and every load an acquire. So a reader that has seen a value from a later step
// finds, when it looks again, that `sequence` has moved on.
struct alignas(kCacheLine) Exchange {
  struct Side {
    std::atomic<Method> method;
    std::atomic<IMP> new_imp;
  };

  std::atomic<uint64_t> sequence;  // odd from the commit until both implementations have been stored
  std::array<Side, 2> sides;

  void advance() { sequence.store(sequence.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
};

constinit Exchange current_exchange{};

void exchange_implementations(Method first, Method second) IMPEL_REQUIRES(classes_lock()) {
  // The second is stored first. That suits exchange(original, replacement) for callers that read a slot's
  // implementation themselves, and so see the two stores.
  const std::array changes{std::pair{second, implementation_of(first)},
                           std::pair{first, implementation_of(second)}};
  for (size_t side = 0; const auto& [method, imp] : changes) {
    note_swizzled(method);
    current_exchange.sides[side].method.store(method, std::memory_order_release);
    current_exchange.sides[side++].new_imp.store(imp, std::memory_order_release);
    method->key.set_exchanging(!has_fault(Fault::kExchangeInTwoSteps));
  }
  current_exchange.advance();
  for (const auto& [method, imp] : changes) {
    widen(Window::kExchange);
    method->imp.store(imp, std::memory_order_release);
  }
  current_exchange.advance();
  for (const auto& [method, imp] : changes) method->key.set_exchanging(false);
  count(&shared::ProcessCounters::swizzles);
  publish_version();  // for callers that keep implementations
}

}  // namespace

IMP implementation_during_exchange(Method method) {
  for (;;) {
    const uint64_t sequence = current_exchange.sequence.load(std::memory_order_acquire);
    IMP imp = method->imp.load(std::memory_order_acquire);
    for (const Exchange::Side& side : current_exchange.sides) {
      if (sequence % 2 == 1 && side.method.load(std::memory_order_acquire) == method)
        imp = side.new_imp.load(std::memory_order_acquire);
    }
    if (current_exchange.sequence.load(std::memory_order_acquire) == sequence) return imp;
  }
}

IMP swizzle(Method method, IMP imp) {
  note_swizzled(method);
  IMP old = method->imp.exchange(imp, std::memory_order_acq_rel);
  count(&shared::ProcessCounters::swizzles);
  publish_version();  // for callers that keep implementations
  return old;
}

}  // namespace impel

using namespace impel;

IMP method_setImplementation(Method method, IMP implementation) {
  if (method == nullptr || implementation == nullptr) return nullptr;
  Guard guard{classes_lock()};
  return swizzle(method, implementation);
}

void method_exchangeImplementations(Method first, Method second) {
  if (first == nullptr || second == nullptr) return;
  Guard guard{classes_lock()};
  exchange_implementations(first, second);
}

#include "rcu/grace_observer.h"

#include <climits>

#include "base/futex.h"
#include "base/sanitizer.h"
#include "base/thread_data.h"

namespace impel {
namespace {

class GraceObserver {
 public:
  [[nodiscard]] bool try_take() {
    if (const void* nobody = nullptr; !holder_.compare_exchange_strong(nobody, this_thread())) return false;
    happens_after(this);
    return true;
  }

  void take() {
    ++waiters_;
    for (uint32_t seen = releases_; !try_take(); seen = releases_) futex_wait(releases_, seen);
    --waiters_;
  }

  // Pairs with take(): either that finds the right free, or this sees the waiter.
  void give_back() {
    happens_before(this);
    holder_ = nullptr;
    ++releases_;
    if (waiters_ != 0) futex_wake(releases_, INT_MAX);
  }

  [[nodiscard]] bool is_held_here() const { return holder_ == this_thread(); }

  std::atomic<impel_grace_period_observer> function{nullptr};
  void* context = nullptr;  // guarded by the right

 private:
  std::atomic<const void*> holder_{nullptr};
  std::atomic<uint32_t> releases_{0};
  std::atomic<uint32_t> waiters_{0};
};

constinit GraceObserver grace_observer;

}  // namespace

GraceReporter::GraceReporter() {
  if (grace_observer.function.load(std::memory_order_relaxed) == nullptr) return;
  has_right_ = grace_observer.try_take();
  is_shut_out_ = !has_right_;
}

GraceReporter::~GraceReporter() {
  if (has_right_) grace_observer.give_back();
}

void GraceReporter::report(uint64_t nanoseconds) {
  if (const auto observer = grace_observer.function.load()) observer(nanoseconds, grace_observer.context);
}

void set_grace_period_observer(impel_grace_period_observer observer, void* context) {
  const bool is_nested = grace_observer.is_held_here();
  if (!is_nested) grace_observer.take();
  grace_observer.context = context;
  grace_observer.function.store(observer);
  if (!is_nested) grace_observer.give_back();
}

void forget_other_threads_reports() {
  if (!grace_observer.is_held_here()) grace_observer.give_back();
}

}  // namespace impel

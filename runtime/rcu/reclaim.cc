#include "rcu/reclaim.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>
#include <vector>

#include "base/fatal.h"
#include "base/faults.h"
#include "base/locks.h"
#include "base/monitor.h"
#include "base/shared_counts.h"
#include "rcu/epoch.h"
#include "rcu/rseq.h"
#include "rcu/stragglers.h"

namespace impel {
namespace {

using Clock = std::chrono::steady_clock;

// A grace period costs about 10 us, so it is shared by 256 small things or 256 KiB of large ones.
constexpr size_t kBatchWeight = size_t{256} << 10;
constexpr size_t kLeastWeight = 1024;

struct Node {
  Garbage garbage;
  Node* next = nullptr;
  Clock::time_point retired_at;  // known only for the first of a batch
  uint64_t safe_from = 0;        // readers that began in this epoch or later cannot see it
};

// Oldest first. A pass looks only at the front, so it stays quick when a stopped reader makes the queue long.
struct Queue {
  Node* first = nullptr;
  Node* last = nullptr;

  void push(Node* node) {
    node->next = nullptr;
    (first == nullptr ? first : last->next) = node;
    last = node;
  }
  Node* pop() { return std::exchange(first, first->next); }
};

Lock& reclaim_lock() { return lock_of(Rank::kReclaim); }

alignas(kCacheLine) constinit std::atomic<Node*> incoming{nullptr};
constinit std::atomic<size_t> incoming_weight{0};
alignas(kCacheLine) constinit std::atomic<uint64_t> completed{0};

constinit Queue waiting_for_fence IMPEL_GUARDED_BY(reclaim_lock());
constinit Queue waiting_for_epoch IMPEL_GUARDED_BY(reclaim_lock());
// Not null from the failure of membarrier until no probe can be running without an epoch.
constinit Stragglers* stragglers IMPEL_GUARDED_BY(reclaim_lock()) = nullptr;

// The observer is user code, so it runs in this object's monitor, which also guards its fields.
struct GraceObserver {
  std::atomic<impel_grace_period_observer> function{nullptr};
  void* context = nullptr;
};
constinit GraceObserver grace_observer;
// Set, under the lock, by a thread that has something to report. Other threads do not reclaim until it has
// finished, so that none has to wait for the observer.
constinit std::atomic<bool> is_reporting{false};

// What a pass has to say once it has dropped the lock.
struct ReclaimReport {
  std::vector<uint64_t> grace_periods_ns;  // empty if there is no observer
  int membarrier_error = 0;
  bool threads_are_known = false;
};

void collect_incoming() IMPEL_REQUIRES(reclaim_lock()) {
  incoming_weight.store(0, std::memory_order_relaxed);
  // Pairs with the release in retire(): the unlinking comes before the new epoch and the fence.
  Node* node = incoming.exchange(nullptr, std::memory_order_acquire);
  if (node == nullptr) return;
  const uint64_t epoch = advance_epoch();
  while (node != nullptr) {
    Node* next = node->next;
    node->safe_from = epoch;
    (using_rseq() || stragglers != nullptr ? waiting_for_fence : waiting_for_epoch).push(node);
    node = next;
  }
}

void free_node(const Node* node, ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  if (node->retired_at != Clock::time_point{}) {
    completed.fetch_add(1, std::memory_order_relaxed);
    share(&shared::ProcessCounters::grace_periods);
    if (grace_observer.function.load(std::memory_order_relaxed) != nullptr)
      report.grace_periods_ns.push_back(std::chrono::nanoseconds{Clock::now() - node->retired_at}.count());
  }
  node->garbage.destroy(node->garbage.address, node->garbage.bytes, node->garbage.owner);
  delete node;
}

// Whether every restartable sequence that could have seen what is retired has ended. If membarrier fails,
// this begins the move to epochs.
bool sequences_have_ended(ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  if (const int error = abort_running_probes(); error != 0) {
    if (stragglers == nullptr) {
      stop_rseq();
      stragglers = new Stragglers;
      report.membarrier_error = error;
    }
    const bool are_gone = stragglers->are_gone();
    report.threads_are_known = stragglers->are_known();
    if (!are_gone) return false;
  }
  delete std::exchange(stragglers, nullptr);
  return true;
}

void pass_fence(ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  if (waiting_for_fence.first == nullptr || !sequences_have_ended(report)) return;
  while (waiting_for_fence.first != nullptr) {
    Node* node = waiting_for_fence.pop();
    if (node->garbage.is_cache_table && using_rseq()) {
      free_node(node, report);
    } else {
      waiting_for_epoch.push(node);
    }
  }
}

void pass_epoch(ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  if (waiting_for_epoch.first == nullptr) return;
  const uint64_t oldest = oldest_epoch();
  while (waiting_for_epoch.first != nullptr && waiting_for_epoch.first->safe_from <= oldest) {
    free_node(waiting_for_epoch.pop(), report);
  }
}

// The caller holds no lock. A send must not disturb its caller's errno.
void deliver(const ReclaimReport& report) {
  const int saved_errno = errno;
  if (report.membarrier_error != 0) {
    warn("membarrier failed (%s), so method caches use epochs from now on%s",
         std::strerror(report.membarrier_error),
         report.threads_are_known ? "" : "; old tables are kept until /proc/self/task can be listed");
  }
  if (!report.grace_periods_ns.empty()) {
    const MonitorGuard monitor{&grace_observer, MonitorUse{}};
    for (const uint64_t nanoseconds : report.grace_periods_ns) {
      if (const auto observer = grace_observer.function.load()) observer(nanoseconds, grace_observer.context);
    }
    is_reporting.store(false);
  }
  errno = saved_errno;
}

}  // namespace

void retire(const Garbage& garbage) {
  if (has_fault(Fault::kNoGracePeriod) && garbage.is_cache_table) {
    return garbage.destroy(garbage.address, garbage.bytes, garbage.owner);
  }
  auto* node = new Node{garbage, incoming.load(std::memory_order_relaxed)};
  do {
    node->retired_at = node->next == nullptr ? Clock::now() : Clock::time_point{};
  } while (!incoming.compare_exchange_weak(node->next, node, std::memory_order_release));
  incoming_weight.fetch_add(std::max(garbage.bytes, kLeastWeight), std::memory_order_relaxed);
}

void reclaim_if_due() {
  const size_t weight = incoming_weight.load(std::memory_order_relaxed);
  if (weight >= (reclaims_eagerly() ? kLeastWeight : kBatchWeight)) reclaim();
}

void reclaim() {
  if (!reclaim_lock().try_lock()) return;
  ReclaimReport report;
  if (!is_reporting.load()) {
    collect_incoming();
    pass_fence(report);
    pass_epoch(report);
    if (!report.grace_periods_ns.empty()) is_reporting.store(true);
  }
  reclaim_lock().unlock();
  deliver(report);
}

void restart_reclamation_in_child() {
  restart_rseq_in_child();
  forget_other_readers();
  is_reporting.store(false);
}

uint64_t grace_periods() { return completed.load(std::memory_order_relaxed); }

void set_grace_period_observer(impel_grace_period_observer observer, void* context) {
  const MonitorGuard monitor{&grace_observer, MonitorUse{}};
  grace_observer.function.store(observer);
  grace_observer.context = context;
}

}  // namespace impel

#include "rcu/reclaim.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/faults.h"
#include "base/locks.h"
#include "rcu/epoch.h"
#include "rcu/rseq.h"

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

// Oldest first, so the part that can be freed is a prefix, however long a stopped reader lets it grow.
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
impel_grace_period_observer grace_observer IMPEL_GUARDED_BY(reclaim_lock()) = nullptr;
void* grace_observer_context IMPEL_GUARDED_BY(reclaim_lock()) = nullptr;

void collect_incoming() IMPEL_REQUIRES(reclaim_lock()) {
  incoming_weight.store(0, std::memory_order_relaxed);
  // Pairs with the release in retire(): the unlinking comes before the new epoch and the fence.
  Node* node = incoming.exchange(nullptr, std::memory_order_acquire);
  if (node == nullptr) return;
  const uint64_t epoch = advance_epoch();
  while (node != nullptr) {
    Node* next = node->next;
    node->safe_from = epoch;
    (using_rseq() ? waiting_for_fence : waiting_for_epoch).push(node);
    node = next;
  }
}

void free_node(const Node* node) IMPEL_REQUIRES(reclaim_lock()) {
  if (node->retired_at != Clock::time_point{}) {
    completed.fetch_add(1, std::memory_order_relaxed);
    const std::chrono::nanoseconds waited = Clock::now() - node->retired_at;
    if (grace_observer != nullptr) grace_observer(waited.count(), grace_observer_context);
  }
  node->garbage.destroy(node->garbage.address, node->garbage.bytes, node->garbage.owner);
  delete node;
}

void pass_fence() IMPEL_REQUIRES(reclaim_lock()) {
  if (waiting_for_fence.first == nullptr || !abort_running_probes()) return;
  while (waiting_for_fence.first != nullptr) {
    Node* node = waiting_for_fence.pop();
    if (node->garbage.is_cache_table) {
      free_node(node);
    } else {
      waiting_for_epoch.push(node);
    }
  }
}

void pass_epoch() IMPEL_REQUIRES(reclaim_lock()) {
  if (waiting_for_epoch.first == nullptr) return;
  const uint64_t oldest = oldest_epoch();
  while (waiting_for_epoch.first != nullptr && waiting_for_epoch.first->safe_from <= oldest) {
    free_node(waiting_for_epoch.pop());
  }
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
  if (incoming_weight.load(std::memory_order_relaxed) >= kBatchWeight) reclaim();
}

void reclaim() {
  if (!reclaim_lock().try_lock()) return;
  collect_incoming();
  pass_fence();
  pass_epoch();
  reclaim_lock().unlock();
}

uint64_t grace_periods() { return completed.load(std::memory_order_relaxed); }

void set_grace_period_observer(impel_grace_period_observer observer, void* context) {
  Guard guard{reclaim_lock()};
  grace_observer = observer;
  grace_observer_context = context;
}

}  // namespace impel

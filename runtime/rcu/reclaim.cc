#include "rcu/reclaim.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/counters.h"
#include "base/fatal.h"
#include "base/faults.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pool.h"
#include "base/saved_errno.h"
#include "rcu/epoch.h"
#include "rcu/grace_observer.h"
#include "rcu/rseq.h"
#include "rcu/stragglers.h"

namespace impel {
namespace {

using Clock = std::chrono::steady_clock;

// A grace period costs about 10 us, so it is shared by 256 small things or 256 KiB of large ones.
constexpr size_t kBatchWeight = size_t{256} << 10;
constexpr size_t kLeastWeight = 1024;

constexpr size_t kMostRetiredBytes = size_t{16} << 20;
// Past that limit, a thread tries to reclaim at its first miss, and then at one in this many.
constexpr uint32_t kMissesBetweenTries = 64;

struct Node {
  Garbage garbage;
  Node* next = nullptr;
  Clock::time_point retired_at;  // known only for the first of a batch
  uint64_t safe_from = 0;        // readers that began in this epoch or later cannot see it
  uint64_t waited_ns = 0;        // once it is freed

  [[nodiscard]] size_t bytes_held() const { return garbage.bytes + sizeof(Node); }
  void free() { pool_free(this, sizeof(Node), garbage.owner); }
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
constinit std::atomic<size_t> unfreed_bytes{0};
// Whether that is past the limit. Every miss reads this, so it has a line that is seldom written.
alignas(kCacheLine) constinit std::atomic<bool> is_over_limit{false};

constinit Queue waiting_for_fence IMPEL_GUARDED_BY(reclaim_lock());
constinit Queue waiting_for_epoch IMPEL_GUARDED_BY(reclaim_lock());
// Present from the failure of membarrier until no probe can be running without an epoch.
constinit Immortal<std::optional<Stragglers>> stragglers IMPEL_GUARDED_BY(reclaim_lock());

// What a pass has to say once it has dropped the lock.
struct ReclaimReport {
  GraceReporter reporter;
  Queue grace_periods;  // the first node of each batch that was freed; empty if there is no observer
  size_t freed_bytes = 0;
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
    (using_rseq() || stragglers->has_value() ? waiting_for_fence : waiting_for_epoch).push(node);
    node = next;
  }
}

void free_node(Node* node, ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  node->garbage.destroy(node->garbage.address, node->garbage.bytes, node->garbage.owner);
  report.freed_bytes += node->bytes_held();
  if (node->retired_at == Clock::time_point{}) return node->free();
  count(&shared::ProcessCounters::grace_periods);
  if (!report.reporter.has_right()) return node->free();
  node->waited_ns = std::chrono::nanoseconds{Clock::now() - node->retired_at}.count();
  report.grace_periods.push(node);
}

// Whether every restartable sequence that could have seen what is retired has ended. If membarrier fails,
// this begins the move to epochs.
bool sequences_have_ended(ReclaimReport& report) IMPEL_REQUIRES(reclaim_lock()) {
  if (const int error = abort_running_probes(); error != 0) {
    if (!stragglers->has_value()) {
      stop_rseq();
      stragglers->emplace();
      report.membarrier_error = error;
    }
    const bool are_gone = (*stragglers)->are_gone();
    report.threads_are_known = (*stragglers)->are_known();
    if (!are_gone) return false;
  }
  stragglers->reset();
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

// The caller holds no lock.
void deliver(ReclaimReport& report) {
  const SavedErrno saved;
  if (report.membarrier_error != 0) {
    warn("membarrier failed (error %d), so method caches use epochs from now on%s", report.membarrier_error,
         report.threads_are_known ? "" : "; old tables are kept until /proc/self/task can be listed");
  }
  while (report.grace_periods.first != nullptr) {
    Node* node = report.grace_periods.pop();
    GraceReporter::report(node->waited_ns);
    node->free();
  }
}

}  // namespace

void retire(const Garbage& garbage) {
  if (has_fault(Fault::kNoGracePeriod) && garbage.is_cache_table) {
    return garbage.destroy(garbage.address, garbage.bytes, garbage.owner);
  }
  Node* node = pool_new<Node>(garbage.owner, garbage, incoming.load(std::memory_order_relaxed));
  if (unfreed_bytes.fetch_add(node->bytes_held(), std::memory_order_relaxed) > kMostRetiredBytes)
    is_over_limit.store(true, std::memory_order_relaxed);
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
  // Nothing is freed while another thread is in the observer, so that no grace period goes unreported.
  if (!report.reporter.is_shut_out()) {
    collect_incoming();
    pass_fence(report);
    pass_epoch(report);
    const size_t left =
        unfreed_bytes.fetch_sub(report.freed_bytes, std::memory_order_relaxed) - report.freed_bytes;
    if (left <= kMostRetiredBytes && !has_room_to_retire())
      is_over_limit.store(false, std::memory_order_relaxed);
  }
  reclaim_lock().unlock();
  deliver(report);
}

bool has_room_to_retire() { return !is_over_limit.load(std::memory_order_relaxed); }

void make_room_to_retire() {
  if (has_room_to_retire()) [[likely]]
    return;
  uint32_t& misses = thread_data().misses_over_limit;
  if (misses++ % kMissesBetweenTries == 0) reclaim();
  if (has_room_to_retire()) misses = 0;
}

void restart_reclamation_in_child() {
  restart_rseq_in_child();
  forget_other_readers();
  forget_other_threads_reports();
}

}  // namespace impel

#include "dispatch/hook.h"

#include <impel/trace.h>

#include <chrono>

#include "cache/cache.h"
#include "classes/search.h"
#include "dispatch/lookup.h"
#include "profile/events.h"
#include "profile/sites.h"

constinit std::atomic<bool> impel_is_hooked{false};

// For dispatch/counted_hit_x86_64.inc. While there are no lanes, it leaves every send to this file.
extern "C" {
constinit std::atomic<uint32_t> impel_processor_lanes{0};
constinit impel::shared::Lane* impel_first_processor_lane = nullptr;
}

namespace impel {
namespace {

static_assert(sizeof(shared::Lane) == size_t{1} << IMPEL_LANE_SHIFT);

constinit std::atomic<impel_send_observer> send_observer{nullptr};
void* send_observer_context;
constinit std::atomic<impel_forwarding_observer> forwarding_observer{nullptr};

void update_hook() {
  const bool is_observed = send_observer.load() != nullptr;
  impel_processor_lanes = is_observed || !sends_file.log.empty() ? 0 : sends_file.processor_lanes;
  impel_is_hooked = is_observed || is_profiled();
  divert_fast_paths(impel_is_hooked);
}

bool assembly_counts_hits() {
#ifdef __x86_64__
  return using_rseq() && impel_processor_lanes.load(std::memory_order_relaxed) != 0;
#else
  return false;
#endif
}

// The send's own lookup follows, and finds in the cache whatever this one has put there.
__attribute__((noinline)) void time_lookup(Class cls, SEL selector) {
  if (!cls->has(kInitialized)) return;  // the time would be that of +initialize
  const auto start = std::chrono::steady_clock::now();
  look_up(cls, selector);
  const uint64_t nanoseconds = std::chrono::nanoseconds{std::chrono::steady_clock::now() - start}.count();
  shared::SampledTimes& times = sends_file.sends->lookup_times;
  times.nanoseconds += nanoseconds;
  ++times.buckets[shared::SampledTimes::bucket_of(nanoseconds)];
}

void count_send(Class cls, SEL selector, const FoundSite& site) {
  const uint64_t before = add_to_edge(site.edge);
  // Each send has one chance of being timed, which for most was in the assembly.
  const bool is_sample =
      site.known != nullptr && assembly_counts_hits()
          ? site.known->is_sample.load(std::memory_order_relaxed) && site.known->is_sample.exchange(false)
          : ((before ^ site.edge) & IMPEL_SAMPLE_MASK) == 0;
  if (is_sample) time_lookup(cls, selector);
}

}  // namespace

void start_hook() {
  if (!is_profiled()) return;
  impel_first_processor_lane = sends_file.sends->lanes() + shared::kCommonLanes;
  start_sites();
  update_hook();
}

void restart_hook_in_child() {
  if (!is_profiled()) return;
  restart_log_in_child();
  restart_events_in_child();
}

shared::Number begin_hooked_send(Class cls, SEL selector, uintptr_t caller) {
  if (!is_profiled()) return 0;
  if (!sends_file.log.empty()) return find_site(cls, selector, shared::Source::kUnknownCaller).message;
  const FoundSite site = find_site(cls, selector, caller);
  count_send(cls, selector, site);
  return site.message;
}

void end_hooked_send(Class cls, SEL selector, shared::Number message) {
  const impel_send_observer observer = send_observer.load(std::memory_order_acquire);
  const bool lacks_implementer =
      message != 0 && sends_file.sends->implementers[message].load(std::memory_order_relaxed) == 0;
  const bool is_logged = !sends_file.log.empty();
  if (observer == nullptr && !lacks_implementer && !is_logged) return;
  if (probe_cache(cls, *selector).imp == nullptr && find_method(cls, selector) == nullptr) return;
  if (observer != nullptr || lacks_implementer) {
    Class implementer = search(cls, *selector, ReadSection{}).owner;
    if (lacks_implementer) {
      const IgnoredAccesses ignored;
      sends_file.sends->implementers[message] = number_of_class(implementer);
    }
    if (observer != nullptr) observer(cls, selector, implementer, send_observer_context);
  }
  if (is_logged) log_send(message);
}

void report_forwarding(Class cls, SEL selector) {
  count_event(shared::Source::kForwarded, cls, selector);
  if (const auto observer = forwarding_observer.load(std::memory_order_acquire)) observer(cls, selector);
}

}  // namespace impel

void impel_set_send_observer(impel_send_observer observer, void* context) {
  const impel::Guard guard{impel::classes_lock()};
  impel::send_observer_context = context;
  impel::send_observer.store(observer, std::memory_order_release);
  impel::update_hook();
}

void impel_set_forwarding_observer(impel_forwarding_observer observer) {
  impel::forwarding_observer.store(observer, std::memory_order_release);
}

int impel_sends_are_counted() { return impel::is_profiled() ? 1 : 0; }

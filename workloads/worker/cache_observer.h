#pragma once

#include <span>
#include <vector>

#include "workloads/worker/run_context.h"

namespace impel {

// Impel's statistics, counted from when this was made.
class CacheObserver {
 public:
  // A worker that takes turns cannot time a grace period, which would include its wait for the next turn.
  CacheObserver(const RunContext& context, bool times_grace_periods);
  CacheObserver(const CacheObserver&) = delete;

  // Also lets the runtime free its last, partial batch of retired tables.
  void drain_into(Sample& sample);
  // Of the current generation. No thread may be changing it. `probes` are by message, if they were counted.
  void list_classes(Result& result, std::span<const std::uint64_t> probes) const;
  // Adds to the details of a counts-only run, in which the probes of so many sends were counted.
  void explain_misses(Result& result, std::uint64_t sends) const;

 private:
  const RunContext& context_;
  impel_statistics last_{};
  impel_miss_causes first_causes_{};
  Recorder grace_periods_;
};

}  // namespace impel

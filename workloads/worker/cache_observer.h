#pragma once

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
  // Of the current generation. No thread may be changing it.
  void list_classes(Result& result) const;

 private:
  const RunContext& context_;
  impel_statistics last_{};
  Recorder grace_periods_;
};

}  // namespace impel

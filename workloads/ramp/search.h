// Which load a ramp offers next. It rises until every side has given way, and then narrows in on each side's
// limit.
#pragma once

#include "workloads/ramp/ramp.h"

namespace impel {

struct LoadSearch {
  double first = 0;
  double least = 0, most = 0;
  double factor = 2;        // from one rising step to the next
  bool is_threads = false;  // so that loads are whole numbers

  // Nothing when every limit is known to within 5%, and has been checked often enough. A load that has been
  // offered before is to be repeated.
  [[nodiscard]] std::optional<double> next(std::span<const RampRow> rows) const;
};

}  // namespace impel

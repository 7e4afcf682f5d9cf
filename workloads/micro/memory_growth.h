// How much more memory is resident than when this was made.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include "workloads/measure/system_files.h"

namespace impel::micro {

class MemoryGrowth {
 public:
  MemoryGrowth() {
    malloc_trim(0);  // or the runtime would be given pages that are already counted
    before_ = resident();
  }

  [[nodiscard]] double bytes() const { return resident() - before_; }

 private:
  static double resident() { return static_cast<double>(resident_bytes(getpid())); }

  double before_;
};

}  // namespace impel::micro

// How much of the machine others used while we measured. A report gives it as the reason for open verdicts.
#pragma once

#include <optional>
#include <vector>

#include "workloads/measure/cores.h"

namespace impel {

class OtherLoad {
 public:
  // The share of our cores' time, since construction, that went to neither this process nor a child that it
  // has waited for. What the host of a virtual machine took counts too. Nothing if the time was too short to
  // tell.
  [[nodiscard]] std::optional<double> share() const;

 private:
  struct Seconds {
    double all = 0, busy = 0, ours = 0;
  };
  [[nodiscard]] Seconds read() const;

  const std::vector<unsigned> cores_ = usable_cores();
  const Seconds start_ = read();
};

}  // namespace impel

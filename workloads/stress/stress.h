// A stress run: the scenarios in turn, until the time is used.
#pragma once

#include <functional>
#include <vector>

#include "workloads/stress/turn.h"

namespace impel {

struct StressRequest {
  StressSetting setting;
  std::vector<std::size_t> scenarios;  // in kStressScenarios; each gets a turn, however short the duration
  Duration duration{};
  std::uint64_t seed = 0;  // the first turn's; each later turn has the next number
};

// A scenario with a finding gets no further turn, and its time goes to the others. Throws as take_turn()
// does.
std::vector<Turn> run_stress(const StressRequest& request, const std::function<void(const Turn&)>& on_turn,
                             const std::stop_token& stop);

}  // namespace impel

// A stress run as text, turn by turn, and as JSON.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/model/origin.h"
#include "workloads/stress/stress.h"

namespace impel {

struct StressReport {
  const StressRequest& request;
  std::string runtime;
  std::string rcu;
  std::vector<std::string>
      flags;  // what a command needs to repeat a turn, beside scenario, seed and duration

  Origin origin;

  [[nodiscard]] std::string heading() const;
  // For a finding, it goes on to what was expected, what was seen, and the command that repeats it.
  [[nodiscard]] std::string line(const Turn& turn) const;
  [[nodiscard]] std::string summary(std::span<const Turn> turns, bool interrupted) const;
  [[nodiscard]] std::string document(std::span<const Turn> turns, bool interrupted) const;
  [[nodiscard]] std::string repeat_command(const Turn& turn) const;
};

}  // namespace impel

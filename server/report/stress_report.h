// A stress run's document, and every view of it. A run that is going on and one that was saved look the same.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/report/outline.h"
#include "workloads/input/json.h"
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
  [[nodiscard]] Json entry(const Turn& turn) const;  // of the document's `turns`
  [[nodiscard]] Json document(std::span<const Turn> turns, bool interrupted) const;
  [[nodiscard]] std::string repeat_command(const Turn& turn) const;
};

// For a finding, it goes on to what was expected, what was seen, and the command that repeats it.
[[nodiscard]] std::string stress_line(const Json& entry);
// A run in which no scenario could run has an error.
[[nodiscard]] std::vector<Check> stress_checks(const Json& document);
[[nodiscard]] Outline stress_outline(const Json& document);

}  // namespace impel

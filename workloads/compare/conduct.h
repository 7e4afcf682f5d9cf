// Judging how a program behaved on each side: how it ended, what it printed, and how it used the cores.
#pragma once

#include <span>

#include "workloads/compare/observations.h"

namespace impel {

// Whether it was killed or could not be loaded, by its own account or that of a shell that ran it.
[[nodiscard]] bool has_crashed(const ProgramRun& run);

// `exit code 2, after printing "no such file"`
[[nodiscard]] std::string describe_ending(const ProgramRun& run);

// Given each side's runs alone, the side whose ending all runs must have: the first that succeeded, or else
// the first that did not crash. Nothing if all crashed.
[[nodiscard]] std::optional<std::size_t> model_side(std::span<const std::vector<ProgramRun>> sides);

// Sets the rows' failures, notes and `output`, and the comparison's remarks. A side that fails loses its
// measurements, since it did other work.
void judge_conduct(const Observations& observations, Comparison& comparison);

}  // namespace impel

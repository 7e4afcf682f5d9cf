// Judging how a program behaved on each side: how it ended, what it printed, and how it used the cores.
#pragma once

#include <span>

#include "workloads/compare/observations.h"

namespace impel {

[[nodiscard]] std::vector<ProgramRun> all_runs(const RowObservations& seen);

[[nodiscard]] bool ended_well(const ProgramRun& run, const Program& program);

// `exit code 2, after printing "no such file"`
[[nodiscard]] std::string describe_ending(const ProgramRun& run);

// Whether two sets of runs printed the same on one stream. `theirs` are the runs of the reference side.
[[nodiscard]] Output compare_stream(std::span<const ProgramRun> ours, std::span<const ProgramRun> theirs,
                                    std::uint64_t ProgramRun::* digest);

// Sets each row's `conduct` and `output`, and the comparison's `core_use`.
void judge_conduct(const Program& program, const Observations& observations, Comparison& comparison);

}  // namespace impel

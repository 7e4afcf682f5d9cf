// What a reader must know before trusting a comparison: work that a side did not do, and how a program
// behaved.
#pragma once

#include <span>
#include <string>

#include "workloads/compare/comparison.h"

namespace impel {

// "gcc is not compared: it had to skip attach and renew." Empty if no side skipped a role.
[[nodiscard]] std::string on_skipped_roles(std::span<const Row> sides);
// The same for the roles that were emulated, or that fell short of their rates.
[[nodiscard]] std::string on_altered_roles(std::span<const Row> sides);
// "emulated attach: methods are added one by one"
[[nodiscard]] std::string describe_limitation(const Limitation& limitation);

// For a comparison that only counts: the sides that had nothing to count.
[[nodiscard]] std::string on_uncounted_sides(std::span<const Row> sides);
// Empty unless a replay has an estimate between Impel and another runtime.
[[nodiscard]] std::string on_estimates_for_runtimes(std::span<const Row> sides);

// The last lines that failed programs printed, to be shown on stderr. Reports omit them without
// --show-arguments.
[[nodiscard]] std::vector<std::string> withheld_last_words(const Comparison& comparison);

// Adds each row's `conduct` to its failures and notes, and its processes and use of cores to the remarks.
void describe_conduct(Comparison& comparison);

}  // namespace impel

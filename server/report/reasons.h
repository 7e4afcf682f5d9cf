// The tables that explain the counts of each side of one workload.
#pragma once

#include "server/report/outline.h"

namespace impel {

// These have no rows if there is nothing to say.
[[nodiscard]] Outline::Table causes_table(std::span<const Row> sides);
[[nodiscard]] Outline::Table differences_table(std::span<const Row> sides);

// A sentence giving the lowest counts that any policy could reach.
[[nodiscard]] std::optional<std::string> note_on_least(std::span<const Row> sides);

}  // namespace impel

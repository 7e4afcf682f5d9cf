// The tables that say why the sides of one workload have the counts that they have.
#pragma once

#include "server/report/outline.h"

namespace impel {

// These have no rows if there is nothing to say.
[[nodiscard]] Outline::Table causes_table(std::span<const Row> sides);
[[nodiscard]] Outline::Table differences_table(std::span<const Row> sides);

// A sentence on the least that any policy could reach.
[[nodiscard]] std::optional<std::string> note_on_least(std::span<const Row> sides);

}  // namespace impel

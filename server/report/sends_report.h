// What a comparison says of a program's sends, against its first build or a baseline.
#pragma once

#include "server/report/outline.h"
#include "workloads/compare/choice.h"

namespace impel {

// Sentences on the side whose sends rose most, with the messages behind that. Between builds, they also say
// when the sends do not explain a slowdown, and with `always` when nothing rose. Otherwise they may be empty.
[[nodiscard]] std::string on_sends(std::span<const Candidate> sides, const Comparison& comparison,
                                   const GateSettings& gates, bool always);

// Empty unless the sends of some build rose.
[[nodiscard]] Outline::Table rises_table(std::span<const Row> sides);

}  // namespace impel

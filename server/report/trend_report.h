// Views of a trend.
#pragma once

#include <string>

#include "server/report/outline.h"
#include "workloads/tracking/trend.h"

namespace impel {

// Notes on the series that were split, and on the results whose order is uncertain. `history` is the list of
// their commits that git knows.
[[nodiscard]] std::vector<std::string> notes_on(const Trend& trend, std::span<const std::string> history);

// For text and Markdown: the steps, and a line for each series.
[[nodiscard]] Outline outline_of(const Trend& trend);
[[nodiscard]] std::string as_html(const Trend& trend);
[[nodiscard]] std::string as_json(const Trend& trend);

}  // namespace impel

// Views of a trend.
#pragma once

#include <string>

#include "server/report/outline.h"
#include "workloads/compare/trend.h"

namespace impel {

// For text and Markdown: the steps, and a line for each series.
[[nodiscard]] Outline outline_of(const Trend& trend);
[[nodiscard]] std::string as_html(const Trend& trend);
[[nodiscard]] std::string as_json(const Trend& trend);

}  // namespace impel

// The small pieces of which every report's sentences are made.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/compare/comparison.h"

namespace impel {

// The title of a measure in metrics.h, such as "time per send". An unknown measure's title is its name.
[[nodiscard]] std::string metric_title(std::string_view name);
// The same for a particular row. In a replay, the cost is called "time per lookup".
[[nodiscard]] std::string metric_title(std::string_view name, const Row& row);
// A throughput is shown as a rate. A program's measures keep to one unit, so that close values can be told
// apart.
[[nodiscard]] std::string format_value(std::string_view metric, double value);

// "a", "a and b", "a, b and c", "a, b, c and 4 more".
[[nodiscard]] std::string listed(std::vector<std::string> names);
// Those that are not empty, with spaces between them.
[[nodiscard]] std::string paragraph(std::vector<std::string> sentences);
// "1 send", "1,200 sends"
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view thing,
                                  std::string_view plural_ending = "s");
// "once", "2 times"
[[nodiscard]] std::string how_often(std::uint64_t count);
[[nodiscard]] std::string percent(double fraction);
// How far an interval reaches from 1, rounded up.
[[nodiscard]] std::string bound_of(double low, double high);

// "takes 12% less time per send than adaptive (11% to 13%)". `measurement` is the side's, and has a
// judgement.
[[nodiscard]] std::string takes(const Row& side, const Measurement& measurement, const Row& first);
// "needs 21 KiB for its caches against 35 KiB"
[[nodiscard]] std::string memory_of(const Row& side, const Row& other);
// "4.1 ms", for a figure that is only an estimate.
[[nodiscard]] std::string rough_time(double seconds);

}  // namespace impel

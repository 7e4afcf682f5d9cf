#include "server/report/reasons.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/trace/builder.h"

namespace impel {
namespace {

std::string with_sign(std::int64_t count) {
  return (count < 0 ? "-" : "+") + in_full(static_cast<std::uint64_t>(std::abs(count)));
}

// Names the classes that contribute most to `total`, as in "NSString +312, NSArray +120", and returns their
// share.
std::pair<std::string, double> classes_behind(std::vector<ClassDifference> classes,
                                              std::int64_t ClassDifference::* count, std::int64_t total) {
  constexpr std::size_t kMostNamed = 3;
  std::erase_if(classes, [&](const ClassDifference& each) {
    return each.*count == 0 || (each.*count < 0) != (total < 0);
  });
  std::ranges::sort(classes, {}, [&](const ClassDifference& each) {
    return std::pair{-std::abs(each.*count), std::string_view{each.name}};
  });
  classes.resize(std::min(classes.size(), kMostNamed));
  std::vector<std::string> parts;
  std::int64_t sum = 0;
  for (const ClassDifference& each : classes) {
    parts.push_back(each.name + ' ' + with_sign(each.*count));
    sum += each.*count;
  }
  return {fmt::format("{}", fmt::join(parts, ", ")), static_cast<double>(sum) / static_cast<double>(total)};
}

// In a large sweep, only the timed sides are explained. If none was timed, those marked `best` are.
bool is_explained(const Row& row, std::span<const Row> sides) {
  const bool some_are_timed = !sides.front().was_left_untimed();
  return sides.size() <= kMostSidesListed || !row.sweep ||
         (some_are_timed ? !row.was_left_untimed() : row.best);
}

}  // namespace

Outline::Table causes_table(std::span<const Row> sides) {
  Outline::Table table{
      "Why sends missed",
      {"compared", "first use", "dropped by growth", "evicted", "invalidated", "not cacheable"}};
  for (const Row& row : sides) {
    if (!row.reasons.miss_causes || !is_explained(row, sides)) continue;
    const auto& [first_use, dropped, evicted, invalidated, not_cacheable] = *row.reasons.miss_causes;
    table.rows.push_back({name_cell(row.side), count_cell(first_use), count_cell(dropped),
                          count_cell(evicted), count_cell(invalidated), count_cell(not_cacheable)});
  }
  return table;
}

Outline::Table differences_table(std::span<const Row> sides) {
  const auto first = std::ranges::find_if(sides, [](const Row& row) { return row.counts.has_value(); });
  if (first == sides.end()) return {};
  Outline::Table table{clean_text("The classes behind each difference of 1% or more from " + first->side),
                       {"compared", "count", "in all", "their part", "classes"}};
  for (const Row& row : sides) {
    if (!row.counts || !is_explained(row, sides)) continue;
    for (const auto& [name, count, of_class] :
         {std::tuple{"misses", &ExactCounts::misses, &ClassDifference::misses},
          {"probes", &ExactCounts::probes, &ClassDifference::probes},
          {"bytes", &ExactCounts::bytes, &ClassDifference::bytes}}) {
      const auto theirs = static_cast<std::int64_t>(*first->counts.*count);
      const std::int64_t total = static_cast<std::int64_t>(*row.counts.*count) - theirs;
      if (total == 0 || 100 * std::abs(total) < theirs) continue;
      const auto [classes, part] = classes_behind(row.reasons.class_differences, of_class, total);
      if (classes.empty()) continue;
      table.rows.push_back({name_cell(row.side),
                            {name},
                            {with_sign(total), CellStyle::number},
                            {part > 1 ? "all" : fmt::format("{:.0f}%", part * 100), CellStyle::number},
                            name_cell(classes)});
    }
  }
  return table;
}

// The lower bounds can differ between sides, since invalidation differs. This uses the side with the lowest
// bound on misses.
std::optional<std::string> note_on_least(std::span<const Row> sides) {
  std::optional<LeastCounts> least;
  for (const Row& row : sides) {
    if (row.reasons.least && row.passed() && (!least || row.reasons.least->misses < least->misses))
      least = row.reasons.least;
  }
  if (!least) return std::nullopt;
  return fmt::format(
      "no policy could go below {} misses{} or {} bytes{}", in_full(least->misses),
      least->probes ? fmt::format(", {} probes", in_full(*least->probes)) : "", in_full(least->bytes),
      least->bytes_for_every_entry ? fmt::format("; keeping every entry takes at least {} bytes",
                                                 in_full(*least->bytes_for_every_entry))
                                   : "");
}

}  // namespace impel

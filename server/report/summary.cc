// The one chart and the one table that follow a comparison's answer. With it, they fit one screen.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "server/report/outline.h"
#include "server/report/phrases.h"
#include "workloads/compare/choice.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

constexpr std::size_t kMostBars = 8, kMostSummaryRows = 10;

// Keeps the `most` items with the lowest `rank`, in order. If any were dropped, returns a suffix for the
// title, such as " (8 of 20)".
std::string keep_foremost(auto& items, std::size_t most, auto rank) {
  const std::size_t all = items.size();
  while (items.size() > most)
    items.erase(std::ranges::max_element(items.rbegin(), items.rend(), {}, rank).base() - 1);
  return all > most ? fmt::format(" ({} of {})", most, all) : "";
}

RatioChart chart_of_all(const Comparison& comparison) {
  const auto workloads = comparison.workloads();
  RatioChart all = ratio_chart_of(workloads.front(), comparison.margin);
  if (workloads.size() > 1) {
    all.title = clean_text("Time, against " + comparison.rows.front().side);
    all.bars.clear();
    for (const auto sides : workloads) {
      const std::string& against = reference_among(sides).side;
      const RatioChart chart = ratio_chart_of(sides, comparison.margin);
      for (RatioChart::Bar bar : chart.bars) {
        bar.label = clean_text(sides.front().title()) + ": " + bar.label;
        if (against != comparison.rows.front().side) bar.label += clean_text(", against " + against);
        all.bars.push_back(bar);
      }
      std::tie(all.least, all.most) =
          std::pair{std::min(all.least, chart.least), std::max(all.most, chart.most)};
    }
  }
  all.title += keep_foremost(all.bars, kMostBars, [](const RatioChart::Bar& bar) {
    return std::pair{bar.metric != kCost && bar.metric != kCpuTime, -std::abs(std::log(bar.judgement.ratio))};
  });
  return all;
}

Outline::Cell number(std::string text) { return {std::move(text), CellStyle::number}; }

Outline::Table table_of_sides(std::span<const Row> sides) {
  const std::vector<Candidate> candidates = candidates_of(sides);
  const Candidate& first = reference_candidate(candidates);
  const std::string main = first.time ? first.time->metric : kCost;
  std::vector<const Row*> rows;
  for (const Row& row : sides) rows.push_back(&row);
  const std::string cut = keep_foremost(rows, kMostSummaryRows, [&](const Row* row) {
    return std::tuple{row != first.row, row->was_left_untimed(), !row->best,
                      !(row->sweep && row->sweep->on_frontier)};
  });
  const bool is_exact =
      std::ranges::any_of(sides, [](const Row& row) { return row.counts && !row.counts_may_vary; });
  Outline::Table table{(first.time ? (is_exact ? "Times and exact counts" : "Per run")
                        : is_exact ? "Exact counts"
                                   : "Counts of one run") +
                           cut,
                       {"compared", metric_title(main, *first.row), "estimate for the program", "peak memory",
                        "sends", "misses", "probes", "cache memory", ""}};
  for (const Row* row : rows) {
    const auto median = [&](std::string_view metric) {
      return number(row->find(metric) ? format_value(metric, row->find(metric)->ns.median) : "");
    };
    const std::optional<double> added = row == first.row ? std::nullopt : row->added_seconds;
    const auto& counts = row->counts;
    table.rows.push_back(
        {name_cell(row->side), median(main),
         number(added ? (*added < 0 ? "-" : "+") + rough_time(std::abs(*added)) : ""), median(kPeakMemory),
         number(counts && row->counts_may_vary && counts->sends > 0 ? in_full(counts->sends) : ""),
         number(counts ? in_full(counts->misses) : ""),
         number(counts && !row->counts_may_vary && !first.time ? in_full(counts->probes) : ""),
         number(counts ? format_bytes(static_cast<double>(counts->bytes)) : ""),
         !row->passed()                         ? Outline::Cell{"failed", CellStyle::bad}
         : row->did_other_work                  ? Outline::Cell{"not compared", CellStyle::unsure}
         : row->best && best_tells_apart(sides) ? Outline::Cell{"best", CellStyle::good}
                                                : Outline::Cell{}});
  }
  return table;
}

Outline::Table table_of_workloads(const Comparison& comparison) {
  auto workloads = comparison.workloads();
  const std::string cut = keep_foremost(workloads, kMostSummaryRows,
                                        [](auto sides) { return std::ranges::all_of(sides, &Row::passed); });
  Outline::Table table{"The choice on each" + cut,
                       {"workload", "choose", "slowest", "its time", "estimate for the program",
                        "range of misses", "range of cache memory"}};
  for (const auto sides : workloads) {
    const auto answer = std::ranges::find(comparison.answer, sides.front().title(), &Answer::workload);
    const bool has_choice = answer != comparison.answer.end() && answer->recommended;
    auto& cells = table.rows.emplace_back();
    cells = {name_cell(sides.front().title()),
             has_choice ? name_cell(*answer->recommended) : Outline::Cell{"-"}};
    cells.resize(table.headings.size());
    const std::vector<Candidate> candidates = candidates_of(sides);
    const Candidate& slowest = *std::ranges::max_element(candidates, {}, [](const Candidate& side) {
      return side.is(Verdict::slower) ? side.judgement.ratio : 0;
    });
    if (slowest.is(Verdict::slower)) {
      cells[2] = name_cell(slowest.row->side);
      cells[3] = number('+' + percent(slowest.judgement.ratio - 1));
      if (slowest.row->added_seconds > 0) cells[4] = number('+' + rough_time(*slowest.row->added_seconds));
    }
    const auto range = [&](std::uint64_t ExactCounts::* count, auto format) {
      std::set<std::uint64_t> all;
      for (const Row& row : sides) {
        if (row.counts) all.insert(*row.counts.*count);
      }
      return number(
          all.empty() ? "" : format(*all.begin()) + (all.size() > 1 ? " to " + format(*all.rbegin()) : ""));
    };
    cells[5] = range(&ExactCounts::misses, in_full);
    cells[6] = range(&ExactCounts::bytes, format_bytes);
  }
  return table;
}

}  // namespace

Outline::Section summary_of(const Comparison& comparison) {
  const auto workloads = comparison.workloads();
  Outline::Section summary{
      workloads.size() > 1 ? "all workloads" : clean_text(comparison.rows.front().title()),
      chart_of_all(comparison),
      {workloads.size() > 1 ? table_of_workloads(comparison) : table_of_sides(workloads.front())}};
  summary.tables.front().drop_empty_columns();
  return summary;
}

}  // namespace impel

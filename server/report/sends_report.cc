#include "server/report/sends_report.h"

#include <fmt/format.h>

#include "server/report/phrases.h"
#include "workloads/compare/metrics.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

// "the rise is mostly in -[A b] (+900, from -[C d]) and -[A e] (+50, from main)"
std::string messages_behind(std::span<const MessageRise> rises, std::uint64_t whole_rise) {
  constexpr std::size_t kMostNamed = 3;
  constexpr double kEnough = 0.9;
  std::vector<std::string> parts;
  std::uint64_t named = 0;
  const auto share_named = [&] { return static_cast<double>(named) / static_cast<double>(whole_rise); };
  for (const MessageRise& rise : rises) {
    if (parts.size() == kMostNamed || share_named() >= kEnough) break;
    named += rise.now - rise.before;
    parts.push_back(fmt::format("{} ({}+{}{})", rise.message, rise.before_is_at_most ? "at least " : "",
                                in_full(rise.now - rise.before),
                                rise.callers.empty() ? "" : ", from " + rise.callers.front().name));
  }
  if (parts.empty()) return "";
  return fmt::format("{} {}.",
                     share_named() >= 1    ? "The rise is in"
                     : share_named() > 0.5 ? "The rise is mostly in"
                                           : "The largest rises are in",
                     listed(parts));
}

// "1,200 sends against 1,000 (+20%)"
std::string sends_against(std::uint64_t now, std::uint64_t before) {
  const double ratio = static_cast<double>(now) / static_cast<double>(before);
  return fmt::format(
      "{} against {} ({})", counted(now, "send"), in_full(before),
      ratio >= 2 ? fmt::format("{:.1f} times as many", ratio) : fmt::format("{:+.2f}%", 100 * (ratio - 1)));
}

std::uint64_t sends_of(const Row& row) { return row.counts && !row.did_other_work ? row.counts->sends : 0; }

std::string against_baseline(const Comparison& comparison, const BaselineCheck& baseline) {
  for (const BaselineFinding& finding : baseline.findings) {
    if (finding.subject == "sends" && baseline.rises.contains(finding.row) &&
        comparison.rows[finding.row].build == comparison.rows.back().build) {
      const std::string messages =
          messages_behind(baseline.rises.at(finding.row), finding.now - finding.saved);
      return messages.empty() || finding.kind == BaselineFinding::Kind::regression
                 ? messages
                 : fmt::format("Beside the baseline, it makes {}. {}",
                               sends_against(finding.now, finding.saved), messages);
    }
  }
  return "";
}

std::string against_first_build(std::span<const Candidate> sides, bool always) {
  const Row& first = *sides.front().row;
  const auto is_slower = [](const Candidate& side) {
    return side.slower_measure && side.slower_measure->metric != kPeakMemory;
  };
  const Candidate* worst = nullptr;
  for (const Candidate& side : sides) {
    if (side.row == &first || !first.build || sends_of(first) == 0 || sends_of(*side.row) == 0) continue;
    if (side.row->build == first.build && sides.back().row->build != first.build) continue;
    if (!worst || sends_of(*side.row) > sends_of(*worst->row)) worst = &side;
  }
  if (!worst) return "";
  const std::uint64_t before = sends_of(first), now = sends_of(*worst->row);
  if (now == before) {
    if (is_slower(*worst))
      return fmt::format("Both make {}, so the time went elsewhere.", counted(now, "send"));
    return always ? fmt::format("{} and {} both make {}.", worst->row->side, first.side, counted(now, "send"))
                  : "";
  }
  return paragraph(
      {fmt::format("Beside {}, {} makes {}.", first.side, worst->row->side, sends_against(now, before)),
       now > before ? messages_behind(worst->row->reasons.message_rises, now - before) : ""});
}

}  // namespace

std::string on_sends(std::span<const Candidate> sides, const Comparison& comparison,
                     const GateSettings& gates, bool always) {
  const std::string text = against_first_build(sides, always);
  if (!gates.baseline || gates.baseline->first_build) return text;
  return paragraph({against_baseline(comparison, *gates.baseline), text});
}

Outline::Table rises_table(std::span<const Row> sides) {
  Outline::Table table{clean_text("The messages that rose most against " + sides.front().side),
                       {"compared", "before", "now", "message", "from"}};
  for (const Row& row : sides) {
    for (const MessageRise& rise : row.reasons.message_rises) {
      std::vector<std::string> callers;
      for (const Caller& caller : rise.callers) callers.push_back(caller.name + " +" + in_full(caller.sends));
      table.rows.push_back({name_cell(row.side), count_cell(rise.before), count_cell(rise.now),
                            name_cell(rise.message), name_cell(fmt::format("{}", fmt::join(callers, ", ")))});
    }
  }
  return table;
}

}  // namespace impel

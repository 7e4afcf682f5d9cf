// One page that needs no network. The tables are written here, so they show without scripts; page.js draws
// the charts from each figure's data attribute.
#include <fmt/core.h>

#include <algorithm>

#include "server/report/outline.h"
#include "workloads/input/embedded_file.h"
#include "workloads/input/json.h"
#include "workloads/trace/builder.h"

namespace impel {

std::span<const EmbeddedFile> embedded_report_files();

std::string_view embedded_in_reports(std::string_view name) {
  return std::ranges::find(embedded_report_files(), name, &EmbeddedFile::name)->bytes;
}

std::string canvas_html(std::string_view kind, std::string_view caption, const Json& series) {
  if (series.empty()) return "";
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><div><canvas role=\"img\" aria-label=\"{0}\" data-kind=\"{1}\" "
      "data-series=\"{2}\"></canvas></div></figure>\n",
      caption, kind, markup_text(series.dump()));
}

namespace {

std::string table_html(const Outline::Table& table) {
  constexpr std::array kStyleNames{"words", "name", "number", "good", "bad", "unsure"};
  std::string out =
      fmt::format("<div class=\"table\"><table><caption>{}</caption>\n<tr>", markup_text(table.title));
  for (std::size_t column = 0; column < table.headings.size(); ++column) {
    out += fmt::format("<th class=\"{}\">{}</th>", table.holds_numbers(column) ? "number" : "words",
                       markup_text(table.headings[column]));
  }
  for (const auto& cells : table.rows) {
    out += "</tr>\n<tr>";
    for (const auto& [text, style] : cells) {
      out += fmt::format("<td class=\"{}\">{}</td>", kStyleNames[static_cast<std::size_t>(style)],
                         markup_text(text));
    }
  }
  return out + "</tr></table></div>\n";
}

std::string list_html(std::span<const std::string> sentences) {
  std::string out;
  for (const auto& sentence : sentences) out += fmt::format("<li>{}</li>\n", markup_text(sentence));
  return out.empty() ? out : "<ul>\n" + out + "</ul>\n";
}

std::string answers_html(const Outline& outline) {
  std::string out =
      outline.failures.empty() ? "" : "<div class=\"bad\">" + list_html(outline.failures) + "</div>\n";
  if (!outline.answers.empty())
    out += fmt::format("<p class=\"answer\">{}</p>\n", markup_text(outline.answers.front().text));
  return outline.advice.empty()
             ? out
             : out + fmt::format("<p class=\"advice\">{}</p>\n", markup_text(outline.advice));
}

std::string chart_html(const Outline::Section& section) {
  constexpr std::array kVerdictStyles{"unsure", "even", "good", "bad"};
  const RatioChart& chart = section.chart;
  if (chart.bars.empty()) return "";
  const auto at = [&](double ratio) { return fmt::format("{:.2f}%", 100 * chart.place_of(ratio)); };
  std::string out = fmt::format("<figure class=\"ratios\"><figcaption>{}: {}</figcaption>\n",
                                markup_text(section.workload), markup_text(chart.title));
  for (const auto& [label, judgement, metric] : chart.bars) {
    out += fmt::format(
        "<span class=\"name\">{0}</span><svg class=\"{1}\" role=\"img\" aria-label=\"{2}\"><line "
        "class=\"margin\" x1=\"{3}\" x2=\"{4}\" y1=\"50%\" y2=\"50%\"/>"
        "<line class=\"first\" x1=\"{5}\" x2=\"{5}\" y2=\"100%\"/><line class=\"{9}\" x1=\"{6}\" x2=\"{7}\" "
        "y1=\"50%\" "
        "y2=\"50%\"/>"
        "<circle cx=\"{8}\" cy=\"50%\" r=\"4\"/></svg><span class=\"{1}\">{2}</span>\n",
        markup_text(label), kVerdictStyles[static_cast<std::size_t>(judgement.verdict)],
        change_in_words(judgement, metric), at(1 / (1 + chart.margin)), at(1 + chart.margin), at(1),
        at(judgement.low), at(judgement.high), at(judgement.ratio),
        judgement.too_few_blocks ? "early" : "interval");
  }
  return out + fmt::format(
                   "<span></span><span class=\"ends\"><span>&larr; less time</span><span>more time "
                   "&rarr;</span></span>"
                   "<p class=\"legend\">A dot is the estimate, and a solid line is where the truth very "
                   "likely lies. "
                   "The band, within {:g}%, counts as the same.</p></figure>\n",
                   chart.margin * 100);
}

// For each time, the share of values that took at least that long.
Json tail_of(const Histogram& histogram) {
  Json points = Json::array();
  std::uint64_t slower = histogram.count();
  for (const auto& [bucket, count] : histogram.buckets()) {
    points.push_back({{"x", static_cast<double>(Histogram::lower_edge(bucket)) / 1000},
                      {"y", static_cast<double>(slower) / static_cast<double>(histogram.count())}});
    slower -= count;
  }
  return points;
}

Json scaling_of(const Row& row) {
  Json points = Json::array();
  for (const auto& [threads, rate] : row.scaling) {
    points.push_back({{"x", threads},
                      {"y", rate.median / 1e6},
                      {"low", rate.lower_quartile / 1e6},
                      {"high", rate.upper_quartile / 1e6}});
  }
  return points;
}

// A sweep has too many sides for a colour each, so they are drawn in three groups.
std::string frontier_html(std::span<const Row> sides, const char* name, std::uint64_t ExactCounts::* count) {
  constexpr std::array kGroups{"timed", "others on the frontier", "beaten"};
  std::array<Json, kGroups.size()> points;
  for (const Row& row : sides) {
    if (!row.counts || *row.counts.*count == 0) continue;
    points[!row.was_left_untimed()  ? 0
           : row.sweep->on_frontier ? 1
                                    : 2]
        .push_back({{"x", row.counts->bytes}, {"y", *row.counts.*count}, {"name", clean_text(row.side)}});
  }
  Json series = Json::array();
  for (std::size_t group = 0; group < kGroups.size(); ++group) {
    if (!points[group].empty())
      series.push_back(
          {{"side", group == 2 ? 6 : group}, {"label", kGroups[group]}, {"points", points[group]}});
  }
  return canvas_html(fmt::format("{}Frontier", name),
                     fmt::format("The frontier: memory against {}. Point at a dot for its setting.", name),
                     series);
}

// Nothing if no side has points.
std::string figure_html(std::string_view kind, std::string_view caption, std::span<const Row> sides,
                        auto points_of) {
  Json series = Json::array();
  for (std::size_t side = 0; side < sides.size(); ++side) {
    Json points = points_of(sides[side]);
    if (!points.empty())
      series.push_back({{"side", sides.front().sweep ? series.size() : side},
                        {"label", clean_text(sides[side].side)},
                        {"points", points}});
  }
  return canvas_html(kind, caption, series);
}

std::string figures_html(std::span<const Row> sides) {
  const auto trade_off = [&](const Row& row) {
    if (!row.counts) return Json::array();
    return Json::array({{{"x", row.counts->bytes},
                         {"y", row.counts->misses},
                         {"best", row.best && best_tells_apart(sides)}}});
  };
  const bool is_sweep = std::ranges::all_of(sides, [](const Row& row) { return row.sweep.has_value(); });
  return "<div class=\"pair\">\n" +
         (is_sweep ? frontier_html(sides, "misses", &ExactCounts::misses) +
                         frontier_html(sides, "probes", &ExactCounts::probes)
                   : figure_html("tradeOff",
                                 best_tells_apart(sides)
                                     ? "Memory against misses. Diamonds are the best trade-offs."
                                     : "Memory against misses",
                                 sides, trade_off)) +
         figure_html("latency", "Latency of single sends, timer included", sides,
                     [](const Row& row) { return tail_of(row.latency); }) +
         figure_html("cost", "Time per send, in batches timed whole", sides,
                     [](const Row& row) { return tail_of(row.cost); }) +
         figure_html("scaling", "Scaling over threads, with quartiles", sides, scaling_of) + "</div>\n";
}

std::string classes_html(std::span<const Row> sides) {
  std::string out;
  for (const Row& row : sides) {
    if (!row.counts || (row.was_left_untimed() && sides.size() > kMostSidesListed)) continue;
    out +=
        fmt::format("<details{}><summary>Classes that miss or weigh most: {}</summary><div class=\"pair\">\n",
                    out.empty() ? " open" : "", markup_text(row.side));
    for (const auto& table : class_tables(row.most_misses, row.most_bytes)) out += table_html(table);
    out += "</div></details>\n";
  }
  return out;
}

}  // namespace

std::string as_html(const Outline& outline, const std::function<std::string(std::size_t)>& more_of_section) {
  std::string body = answers_html(outline);
  if (!outline.conclusion.empty())
    body += fmt::format("<p class=\"conclusion {}\">{}</p>\n",
                        outline.outcome >= Outcome::failed       ? "bad"
                        : outline.outcome == Outcome::unanswered ? "unsure"
                                                                 : "good",
                        markup_text(outline.conclusion));
  body += list_html(outline.findings);
  if (!outline.about.empty()) body += fmt::format("<p class=\"about\">{}</p>\n", outline.about);
  body += outline.html_before_tables;
  if (const auto& summary = outline.summary)
    body += chart_html(*summary) + table_html(summary->tables.front()) +
            "<details id=\"details\"><summary>Details</summary>\n";
  for (std::size_t index = 0; index < outline.sections.size(); ++index) {
    const auto& section = outline.sections[index];
    body += fmt::format("<section><h2>{}</h2>\n", markup_text(section.workload));
    if (index + 1 < outline.answers.size())
      body += fmt::format("<p>{}</p>\n", markup_text(outline.answers[index + 1].text));
    body += chart_html(section);
    for (const auto& table : section.tables) body += table_html(table);
    body += list_html(section.notes) + (more_of_section ? more_of_section(index) : "") + "</section>\n";
  }
  body += fmt::format("<footer>{}</footer>\n", list_html(outline.method));
  if (outline.summary) body += "</details>\n";
  if (body.find("<canvas") != body.npos)
    body += fmt::format("<script>{}\n</script>\n<script>{}</script>", embedded_in_reports("chart.min.js"),
                        embedded_in_reports("page.js"));
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title><style>\n{1}</style></head><body>\n<h1>{0}</h1>\n{2}</body></html>\n",
      outline.title, embedded_in_reports("page.css"), body);
}

std::string as_html(const Report& report) {
  Outline outline = outline_of(report);
  outline.about =
      "Impel ran the same Objective-C work under each of these choices. A send is one method call, and a "
      "miss is a "
      "send that the method cache could not answer.";
  const auto workloads = report.comparison.workloads();
  return as_html(outline, [&](std::size_t index) {
    return figures_html(workloads[index]) + classes_html(workloads[index]);
  });
}

}  // namespace impel

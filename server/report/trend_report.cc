#include "server/report/trend_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "server/report/phrases.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/json.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

// "commit 1a2b3c4d5e (nightly)", or whatever else identifies the result.
std::string name_in_trend(const TrendResult& result) {
  constexpr std::size_t kFullHash = 40, kShortHash = 12;
  const auto &commit = result.origin.commit, &label = result.origin.label;
  const std::string name =
      commit ? "commit " + commit->substr(0, commit->size() >= kFullHash ? kShortHash : kFullHash)
             : result.file;
  return clean_text(label ? fmt::format("{} ({})", name, *label) : name);
}

std::string figure_in(const TrendSeries& series, double value) {
  return series.against ? fmt::format("{:.3f}", value)
                        : fmt::format("{}", fmt::group_digits<std::uint64_t>(std::llround(value)));
}

std::string measure_in(const TrendSeries& series) {
  return clean_text(series.against ? fmt::format("{} against {}",
                                                 series.measure == kThroughput ? "time with stalls"
                                                                               : metric_title(series.measure),
                                                 *series.against)
                                   : series.measure);
}

bool has_several_machines(const Trend& trend) {
  std::set<std::string> machines;
  for (const TrendSeries& series : trend.series) {
    if (series.machine) machines.insert(*series.machine);
  }
  return machines.size() > 1;
}

std::string describe_step(const Trend& trend, const TrendSeries& series, const Step& step) {
  const auto name_at = [&](std::size_t point) {
    return name_in_trend(trend.results[series.points[point].result]);
  };
  std::string text = fmt::format("{}, {}: {} {} from {} to {}", series.workload, series.side,
                                 measure_in(series), step.after > step.before ? "rose" : "fell",
                                 figure_in(series, step.before), figure_in(series, step.after));
  if (step.before > 0) text += fmt::format(" ({:+.1f}%)", (step.after / step.before - 1) * 100);
  text += " at " + name_at(step.at);
  if (series.machine && has_several_machines(trend)) text += ", on " + *series.machine;
  if (!step.is_confirmed) return clean_text(text + ". Only the latest result shows it, so it may be noise.");
  if (step.earliest != step.latest)
    text += fmt::format(". The noise allows any from {} to {}", name_at(step.earliest), name_at(step.latest));
  // The results between the two are from other machines, or lack this row.
  if (series.points[step.at].result - series.points[step.at - 1].result > 1)
    text += ". It was last measured before that at " + name_at(step.at - 1);
  return clean_text(text + '.');
}

// Latest first.
std::vector<std::string> describe_steps(const Trend& trend, bool confirmed) {
  std::multimap<std::size_t, std::string, std::greater<>> by_result;
  for (const TrendSeries& series : trend.series) {
    for (const Step& step : series.steps) {
      if (step.is_confirmed == confirmed)
        by_result.emplace(series.points[step.at].result, describe_step(trend, series, step));
    }
  }
  std::vector<std::string> sentences;
  for (const auto& [result, sentence] : by_result) sentences.push_back(sentence);
  return sentences;
}

// The range of an axis. A ratio's spans 10% at least, so that noise does not look like a change.
std::pair<double, double> range_in(const TrendSeries& series) {
  double least = INFINITY, most = 0;
  for (const TrendPoint& point : series.points)
    std::tie(least, most) = std::pair{std::min(least, point.value), std::max(most, point.value)};
  const double middle = (least + most) / 2,
               reach = std::max({(most - least) * 0.65, middle * (series.is_exact ? 0.01 : 0.05),
                                 series.against ? 1e-3 : 1.25});
  return {middle - reach, middle + reach};
}

std::string sparkline(const TrendSeries& series) {
  constexpr std::string_view kHeights = "_.-=^";
  constexpr std::size_t kMostShown = 40;
  const auto [least, most] = range_in(series);
  std::string line;
  for (const TrendPoint& point : std::span{series.points}.last(std::min(series.points.size(), kMostShown)))
    line += kHeights[static_cast<std::size_t>((point.value - least) / (most - least) * kHeights.size())];
  return line;
}

// Every chart has all the results along its width, so that a commit is at the same place in each.
std::string series_svg(const Trend& trend, const TrendSeries& series) {
  constexpr double kLeft = 80, kRight = 510, kTop = 8, kBottom = 128;
  const auto [least, most] = range_in(series);
  const auto x = [&](const TrendPoint& point) {
    return std::lerp(kLeft, kRight,
                     (static_cast<double>(point.result) + 0.5) / static_cast<double>(trend.results.size()));
  };
  const auto y = [&](double value) {
    return std::lerp(kBottom, kTop, std::clamp((value - least) / (most - least), 0.0, 1.0));
  };
  const std::string caption = markup_text(
      fmt::format("{}: {}{}", series.side, measure_in(series),
                  series.machine && has_several_machines(trend) ? ", on " + *series.machine : ""));
  std::string out = fmt::format(
      "<figure class=\"trend\"><figcaption>{0}</figcaption><svg viewBox=\"0 0 520 150\" role=\"img\" "
      "aria-label=\"{0}\">\n",
      caption);
  for (const double share : {0.1, 0.5, 0.9}) {
    const double value = std::max(std::lerp(least, most, share), 0.0);
    out += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
        kLeft, y(value), kRight, kLeft - 6, figure_in(series, value));
  }
  const auto end_name = [&](const TrendResult& result) {
    return markup_text(name_in_trend({result.file, {.commit = result.origin.commit}}));
  };
  out += fmt::format(R"(<text x="{}" y="146">{}</text><text x="{}" y="146" text-anchor="end">{}</text>)",
                     kLeft, end_name(trend.results.front()), kRight, end_name(trend.results.back()));
  for (const Step& step : series.steps) {
    out += fmt::format("<path class=\"step {}\" d=\"M{:.1f} {}V{}\"><title>{}</title></path>\n",
                       !step.is_confirmed         ? "unsure"
                       : step.after > step.before ? "bad"
                                                  : "good",
                       x(series.points[step.at]), kTop, kBottom,
                       markup_text(describe_step(trend, series, step)));
  }
  for (const TrendPoint& point : series.points) {
    if (point.low)
      out += fmt::format(R"(<path class="interval" d="M{:.1f} {:.1f}V{:.1f}"/>)", x(point), y(*point.low),
                         y(*point.high));
    out += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.5\"><title>{} at {}</title></circle>\n",
                       x(point), y(point.value), figure_in(series, point.value),
                       markup_text(name_in_trend(trend.results[point.result])));
  }
  return out + "</svg></figure>\n";
}

}  // namespace

std::vector<std::string> notes_on(const Trend& trend, std::span<const std::string> history) {
  std::map<std::pair<std::string, bool>, std::set<std::string>>
      variants;  // of the counts, and of the timings
  std::set<std::string> machines, split;
  for (const TrendSeries& series : trend.series) {
    auto& found = variants[{series.workload, series.measure == kCost}];
    if (series.measure == kCost || !series.against) found.insert(series.variant);
    if (found.size() > 1) split.insert(series.workload);
    if (series.machine) machines.insert(*series.machine);
  }
  std::vector<std::string> notes, nameless, undated;
  if (machines.size() > 1)
    notes.push_back(fmt::format("The timings are from {} kinds of machine, and each is followed apart: {}.",
                                machines.size(), fmt::join(machines, "; ")));
  for (const std::string& workload : split)
    notes.push_back(workload +
                    " has several versions, seeds, lengths or ways of timing, and each is followed apart.");
  std::string reason;
  for (const auto& [file, origin, failures] : trend.results) {
    if (origin.commit_date || std::ranges::count(history, origin.commit) > 0) continue;
    (origin.commit ? undated : nameless).push_back(file);
    if (origin.commit_error) reason = " The commit could not be read: " + *origin.commit_error;
  }
  constexpr char kByDate[] = "so the time of measuring gives the order.";
  if (!nameless.empty())
    notes.push_back(fmt::format("No commit is known for {}, {}{}", listed(nameless), kByDate, reason));
  if (!undated.empty())
    notes.push_back(fmt::format("git could not read the commit of {}, {}", listed(undated), kByDate));
  return notes;
}

Outline outline_of(const Trend& trend) {
  Outline outline{
      .title = "Impel trend", .findings = describe_steps(trend, true), .findings_come_first = true};
  const std::size_t steps = outline.findings.size();
  const std::string oldest = name_in_trend(trend.results.front()),
                    latest = name_in_trend(trend.results.back());
  outline.answers.push_back(
      {.text = fmt::format(
           "{} in {} result{}, {}.",
           steps == 0 ? "Nothing stepped" : fmt::format("{} step{}", steps, steps == 1 ? "" : "s"),
           trend.results.size(), trend.results.size() == 1 ? "" : "s",
           oldest == latest ? "at " + latest : fmt::format("from {} to {}", oldest, latest))});
  for (auto result = trend.results.rbegin(); result != trend.results.rend(); ++result) {
    if (result->failures.empty()) continue;
    const std::size_t more = result->failures.size() - 1;
    outline.failures.push_back(clean_text(
        fmt::format("FAILED at {}: {}{}", name_in_trend(*result), result->failures.front(),
                    more > 0 ? fmt::format(" ({} more check{} failed)", more, more > 1 ? "s" : "") : "")));
  }
  if (!outline.failures.empty())
    outline.answers.front().text += fmt::format(" {} of them failed.", outline.failures.size());
  std::ranges::move(describe_steps(trend, false), std::back_inserter(outline.findings));
  for (const std::string& note : trend.notes) outline.findings.push_back(clean_text(note));
  for (const TrendSeries& series : trend.series) {
    if (outline.sections.empty() || outline.sections.back().workload != clean_text(series.workload))
      outline.sections.push_back(
          {clean_text(series.workload),
           {},
           {{"Over the results", {"compared", "measure", "results", "first", "latest", "course"}}}});
    outline.sections.back().tables.front().rows.push_back(
        {{clean_text(series.side), CellStyle::name},
         {measure_in(series) +
              (series.machine && has_several_machines(trend) ? clean_text(", on " + *series.machine) : ""),
          CellStyle::name},
         {std::to_string(series.points.size()), CellStyle::number},
         {figure_in(series, series.points.front().value), CellStyle::number},
         {figure_in(series, series.points.back().value), CellStyle::number},
         {sparkline(series), CellStyle::name}});
  }
  outline.method = {
      "A workload's count steps whenever it changes. A program's steps when it moves by 1%, or by up to 10% "
      "if it "
      "wanders. A ratio steps when it moves by 3% or more, stands well clear of its noise, and stays there, "
      "which "
      "takes four results to show."};
  return outline;
}

std::string as_html(const Trend& trend) {
  Outline outline = outline_of(trend);
  for (Outline::Section& section : outline.sections) section.tables.clear();
  outline.method.emplace_back(
      "A dot is one result, with its interval, and a coloured line is a step. Point at either for its "
      "commit.");
  return as_html(outline, [&](std::size_t section) {
    std::string charts;
    for (const bool has_stepped : {true, false}) {
      for (const TrendSeries& series : trend.series) {
        if (clean_text(series.workload) == outline.sections[section].workload &&
            series.steps.empty() != has_stepped)
          charts += series_svg(trend, series);
      }
    }
    return "<div class=\"pair\">\n" + charts + "</div>\n";
  });
}

std::string as_json(const Trend& trend) {
  Json json = trend;
  json.update({{"kind", "trend"}, {"format", kTrendFormat}, {"steps", Json::array()}});
  for (std::size_t index = 0; index < trend.series.size(); ++index) {
    const TrendSeries& series = trend.series[index];
    for (const Step& step : series.steps) {
      if (!step.is_confirmed) continue;
      Json& entry = json["steps"].emplace_back(static_cast<const SeriesKey&>(series));
      entry.update(Json(trend.results[series.points[step.at].result]));
      entry.update(
          {{"before", step.before}, {"after", step.after}, {"text", describe_step(trend, series, step)}});
    }
  }
  return json_text(json, 1) + '\n';
}

}  // namespace impel

#include "workloads/tracking/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using Kind = BaselineFinding::Kind;

constexpr std::pair<std::string_view, std::uint64_t ExactCounts::*> kComparedCounts[] = {
    {"sends", &ExactCounts::sends},     {"misses", &ExactCounts::misses},   {"probes", &ExactCounts::probes},
    {"growths", &ExactCounts::growths}, {"flushes", &ExactCounts::flushes}, {"bytes", &ExactCounts::bytes}};

// By name, or else by content, since a workload's file may have been renamed.
const BaselineRow* find_saved(const Baseline& baseline, const Row& row, bool on_same_runtime) {
  const BaselineRow* same_content = nullptr;
  for (const auto& saved : baseline) {
    if (baseline_key(saved).second != baseline_key(row).second) continue;
    if (on_same_runtime && saved.runtime != row.runtime) continue;
    if (saved.workload == row.workload) return &saved;
    if (saved.workload_digest == row.workload_digest) same_content = &saved;
  }
  return same_content;
}

std::optional<BaselineFinding> mismatch(const BaselineRow* saved, const Row& row, std::size_t index) {
  if (saved == nullptr) return {{index, Kind::no_row, baseline_key(row).second}};
  if (saved->workload_digest != row.workload_digest) return {{index, Kind::other_workload}};
  for (const auto& [kind, then, now] :
       {std::tuple{Kind::other_seed, saved->seed, row.seed},
        {Kind::other_passes, saved->passes.value_or(1), row.passes.value_or(1)},
        {Kind::other_sends, saved->counts.sends, row.counts->sends}}) {
    // A scenario or trace always makes the same number of sends. A program's may change, like its other
    // counts.
    if (then != now && !(kind == Kind::other_sends && row.counts_may_vary))
      return {{index, kind, "", then, now}};
  }
  return std::nullopt;
}

void check_count(BaselineCheck& check, std::size_t row, std::string_view name, std::uint64_t saved,
                 std::uint64_t now) {
  const bool is_gated = std::ranges::count(check.gate.counts, name) > 0;
  // A file's 0 means that the sends were not counted. Another build's means that there were none.
  if (name == "sends" && !check.first_build && (saved == 0) != (now == 0)) {
    if (is_gated) check.findings.push_back({row, Kind::uncounted, std::string{name}, saved, now});
    return;
  }
  if (now == saved) return;
  const double change = (static_cast<double>(now) - static_cast<double>(saved)) / static_cast<double>(saved);
  Kind kind = change > check.gate.tolerance ? Kind::regression : Kind::tolerated;
  if (!is_gated) kind = Kind::ungated;
  if (now < saved) kind = Kind::improvement;
  check.findings.push_back({row, kind, std::string{name}, saved, now});
}

BaselineCheck check_rows(BaselineCheck check, const Comparison& comparison, const Baseline& baseline) {
  std::set<const BaselineRow*> used;
  for (std::size_t index = 0; index < comparison.rows.size(); ++index) {
    const Row& row = comparison.rows[index];
    if (!row.counts) continue;
    const BaselineRow* saved = find_saved(baseline, row, check.first_build.has_value());
    if (saved != nullptr) used.insert(saved);
    if (row.conduct.wrong_ending) continue;  // its fewer misses are no improvement
    if (const auto finding = mismatch(saved, row, index)) {
      check.findings.push_back(*finding);
      continue;
    }
    if ((check.first_build || saved->counts.sends > 0) && saved->uncounted != row.conduct.uncounted)
      check.counts_other_programs = true;
    for (const auto& [name, count] : kComparedCounts) {
      check_count(check, index, name, saved->counts.*count, *row.counts.*count);
    }
    if (saved->counts.sends > 0 && row.counts->sends > saved->counts.sends)
      check.rises[index] = largest_rises(saved->messages, row.reasons.messages);
  }
  check.rows_unused = baseline.size() - used.size();
  return check;
}

BaselineRow saved_from(const Row& row) {
  return {row, *row.counts, row.reasons.messages, row.conduct.uncounted};
}

}  // namespace

std::pair<std::string, std::string> baseline_key(const RowIdentity& row) {
  std::string options;
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (option.effect != RuntimeOption::Effect::on_counts) continue;
    options += fmt::format("{}{} {}", options.empty() ? "" : " with ", option.key,
                           folded(row.options.*option.value));
  }
  return {row.workload, options};
}

Baseline baseline_of(const Comparison& comparison) {
  Baseline baseline;
  for (const auto& row : comparison.rows) {
    if (!row.counts) continue;
    const BaselineRow saved = saved_from(row);
    const auto place = std::ranges::lower_bound(baseline, baseline_key(saved), {}, baseline_key);
    if (place == baseline.end() || baseline_key(*place) != baseline_key(saved)) {
      baseline.insert(place, saved);
    } else if (place->build != saved.build) {
      *place = saved;
    } else if (place->counts != saved.counts) {
      throw InputError{
          fmt::format("the runtimes differ in their counts for {} on {}; save a baseline from one",
                      row.options.policy, in_quotes(row.workload))};
    }
  }
  return baseline;
}

Baseline updated_baseline(const Baseline& earlier, Comparison comparison, const BaselineCheck& check) {
  for (const BaselineFinding& finding : check.findings) {
    for (const auto& [name, count] : kComparedCounts) {
      if (finding.kind == Kind::tolerated && finding.subject == name)
        *comparison.rows[finding.row].counts.*count = finding.saved;
    }
  }
  Baseline baseline = baseline_of(comparison);
  for (const BaselineRow& saved : earlier) {
    const auto was_run = [&](const Row& row) {
      return row.counts && baseline_key(row) == baseline_key(saved);
    };
    if (std::ranges::any_of(comparison.rows, was_run)) continue;
    baseline.insert(std::ranges::lower_bound(baseline, baseline_key(saved), {}, baseline_key), saved);
  }
  return baseline;
}

std::vector<std::string> gated_counts(const std::vector<std::string>& names) {
  std::vector<std::string> choices, counts;
  for (const auto& [name, count] : kComparedCounts) choices.emplace_back(name);
  choices.emplace_back("none");
  for (const auto& name : names) {
    const std::string& choice = choices[index_of_name("count", name, choices)];
    if (choice == "none" && names.size() > 1)
      throw InputError{"--gate takes either none or a list of counts"};
    if (choice != "none" && std::ranges::count(counts, choice) == 0) counts.push_back(choice);
  }
  return counts;
}

BaselineCheck check_baseline(const Comparison& comparison, const Baseline& baseline,
                             const BaselineGate& gate) {
  return check_rows({.gate = gate}, comparison, baseline);
}

BaselineCheck check_against_first_build(const Comparison& comparison, const BaselineGate& gate) {
  const auto& first_build = comparison.rows.front().build;
  Baseline baseline;
  for (const Row& row : comparison.rows) {
    if (row.counts && row.build == first_build) baseline.push_back(saved_from(row));
  }
  BaselineCheck check = check_rows({.gate = gate, .first_build = first_build}, comparison, baseline);
  check.rows_unused = 0;
  check.rises.clear();  // the rows have their own, with callers
  return check;
}

}  // namespace impel

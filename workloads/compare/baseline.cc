#include "workloads/compare/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using Kind = BaselineFinding::Kind;

auto key(const BaselineRow& row) { return std::tie(row.workload, row.policy, row.invalidation); }

// By name, or else by content, since a workload's file may have been renamed.
const BaselineRow* find_saved(const Baseline& baseline, const Row& row) {
  const BaselineRow* same_content = nullptr;
  for (const auto& saved : baseline) {
    if (saved.policy != row.policy || saved.invalidation != row.invalidation) continue;
    if (saved.workload == row.workload) return &saved;
    if (saved.workload_digest == row.workload_digest) same_content = &saved;
  }
  return same_content;
}

std::optional<std::string> mismatch(const BaselineRow* saved, const Row& row) {
  if (saved == nullptr) {
    return fmt::format("the baseline has no row for policy {} with {} invalidation", row.policy,
                       row.invalidation);
  }
  if (saved->workload_digest != row.workload_digest)
    return "the workload has changed since the baseline was saved";
  if (saved->seed != row.seed)
    return fmt::format("the baseline was saved with seed {}, not {}", saved->seed, row.seed);
  if (saved->passes.value_or(1) != row.passes.value_or(1)) {
    return fmt::format("the baseline was saved with --passes {}", saved->passes.value_or(1));
  }
  if (saved->counts.sends != row.counts->sends) {
    return fmt::format("the workload has changed: it makes {} sends, and made {} for the baseline",
                       row.counts->sends, saved->counts.sends);
  }
  return std::nullopt;
}

void check_count(BaselineCheck& check, std::size_t row, std::string_view name, std::uint64_t saved,
                 std::uint64_t now) {
  if (now == saved) return;
  const double change = (static_cast<double>(now) - static_cast<double>(saved)) / static_cast<double>(saved);
  const Kind kind = now < saved                ? Kind::improvement
                    : change > check.tolerance ? Kind::regression
                                               : Kind::tolerated;
  auto text = fmt::format("{} {} from {} to {}", name, now < saved ? "fell" : "rose", saved, now);
  if (saved > 0) text += fmt::format(" ({:+.2f}%)", change * 100);
  check.findings.push_back({row, kind, std::move(text)});
}

}  // namespace

Baseline baseline_of(const Comparison& comparison) {
  Baseline baseline;
  for (const auto& row : comparison.rows) {
    if (!row.counts) continue;
    const BaselineRow saved{row.workload, row.policy, row.invalidation, row.workload_digest,
                            row.seed,     row.passes, *row.counts};
    const auto place = std::ranges::lower_bound(baseline, key(saved), {}, key);
    if (place == baseline.end() || key(*place) != key(saved)) {
      baseline.insert(place, saved);
    } else if (place->counts != saved.counts) {
      throw InputError{
          fmt::format("the runtimes differ in their counts for {} on {}; save a baseline from one",
                      row.policy, in_quotes(row.workload))};
    }
  }
  return baseline;
}

bool BaselineCheck::has(Kind kind) const {
  return std::ranges::find(findings, kind, &BaselineFinding::kind) != findings.end();
}

BaselineCheck check_baseline(const Comparison& comparison, const Baseline& baseline, double tolerance) {
  BaselineCheck check{.tolerance = tolerance};
  std::set<const BaselineRow*> used;
  for (std::size_t index = 0; index < comparison.rows.size(); ++index) {
    const Row& row = comparison.rows[index];
    if (!row.counts) continue;
    const BaselineRow* saved = find_saved(baseline, row);
    if (saved != nullptr) used.insert(saved);
    if (const auto reason = mismatch(saved, row)) {
      check.findings.push_back({index, Kind::mismatch, *reason + "; take a new one with --save-baseline"});
      continue;
    }
    ++check.rows_checked;
    check_count(check, index, "misses", saved->counts.misses, row.counts->misses);
    check_count(check, index, "bytes", saved->counts.bytes, row.counts->bytes);
  }
  check.rows_unused = baseline.size() - used.size();
  return check;
}

}  // namespace impel

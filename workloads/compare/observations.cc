#include "workloads/compare/observations.h"

#include <fmt/core.h>

#include <algorithm>

#include "workloads/compare/class_differences.h"

namespace impel {
namespace {

void add_once(std::vector<std::string>& sentences, std::string sentence) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
}

void add_limitation(RowObservations& row, const Limitation& limitation) {
  if (std::ranges::count(row.limitations, limitation.feature, &Limitation::feature) == 0)
    row.limitations.push_back(limitation);
}

void add_paces(RowObservations& row, std::span<const Pace> paces) {
  for (const Pace& pace : paces) {
    auto sum = std::ranges::find_if(
        row.paces, [&](const Pace& each) { return each.role == pace.role && each.rate == pace.rate; });
    if (sum == row.paces.end()) sum = row.paces.insert(sum, {pace.role, pace.rate});
    sum->due += pace.due;
    sum->done += pace.done;
  }
}

void add_findings(RowObservations& row, Faults& faults, const Result& result) {
  if (faults.first.empty() || (result.counts.violations > 0 && faults.violations == 0))
    faults.first = result.failures;
  faults.violations += result.counts.violations;
  ++faults.runs;
  if (!result.passed()) ++faults.failed_runs;
  for (const auto& failure : result.failures) {
    if (const auto key = threshold_named_in(failure)) ++faults.missed[*key];
  }
  for (const Limitation& limitation : result.limitations) {
    if (const auto key = threshold_named_in(limitation.feature)) ++faults.unmeasured[*key];
    // One run is too short to judge a rate.
    if (limitation.changes_the_work() && !limitation.reached) add_limitation(row, limitation);
  }
}

void add_faults(Faults& sum, const Faults& more) {
  if (sum.first.empty() || (more.violations > 0 && sum.violations == 0)) sum.first = more.first;
  sum.runs += more.runs;
  sum.failed_runs += more.failed_runs;
  sum.violations += more.violations;
  for (const auto& [key, runs] : more.missed) sum.missed[key] += runs;
  for (const auto& [key, runs] : more.unmeasured) sum.unmeasured[key] += runs;
}

ExactCounts exact_counts_of(const Result& result) {
  const CacheCounts& cache = *result.cache;
  return {result.counts.sends, cache.misses, cache.probes, cache.growths, cache.flushes, cache.bytes};
}

}  // namespace

RowObservations RowObservations::without_timings() const {
  return {.counts = counts,
          .most_misses = most_misses,
          .most_bytes = most_bytes,
          .counting = counting,
          .notes = notes,
          .reasons = reasons,
          .limitations = limitations};
}

void Observations::add_counts(std::size_t row, const Result& result, std::span<const ClassUsage> first_side) {
  RowObservations& seen = rows[row];
  add_findings(seen, seen.counting, result);
  machine = result.machine;
  if (!result.cache) return;
  seen.counts = exact_counts_of(result);
  seen.most_misses = result.most_misses;
  seen.most_bytes = result.most_bytes;
  if (const auto& details = result.details)
    seen.reasons = {details->miss_causes, details->least, largest_differences(details->classes, first_side)};
}

void Observations::add_recount(std::size_t row, const Result& result) {
  const ExactCounts first = *rows[row].counts, second = exact_counts_of(result);
  if (first == second) return;
  rows[row].counting.first.push_back(
      fmt::format("its counts do not repeat: {} misses, {} probes and {} bytes, and then {}, {} and {}. A "
                  "policy must read no "
                  "clock, address or unseeded random number",
                  first.misses, first.probes, first.bytes, second.misses, second.probes, second.bytes));
}

void Observations::add_timings_of(const Observations& other) {
  const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RowObservations& ours = rows[row];
    const RowObservations& theirs = other.rows[row];
    append(ours.blocks, theirs.blocks);
    append(ours.runs_alone, theirs.runs_alone);
    append(ours.timed_runs, theirs.timed_runs);
    ours.cost += theirs.cost;
    ours.latency += theirs.latency;
    add_faults(ours.timing, theirs.timing);
    for (const std::string& note : theirs.notes) add_once(ours.notes, note);
    for (const Limitation& limitation : theirs.limitations) add_limitation(ours, limitation);
    add_paces(ours, theirs.paces);
  }
  other_load = std::max(other_load, other.other_load);
  append(timer_steps_ns, other.timer_steps_ns);
  machine = other.machine;
}

void Observations::add_timing(std::size_t row, const Result& result, BlockValues values) {
  RowObservations& seen = rows[row];
  add_findings(seen, seen.timing, result);
  seen.blocks.push_back(std::move(values));
  add_paces(seen, result.paces);
  seen.cost += result.timings[Instrument::cost];
  seen.latency += result.timings[Instrument::latency];
  if (result.machine.threads_outnumber_cores)
    add_once(seen.notes, "threads outnumber cores, so the timings include waiting for one");
  machine = result.machine;
  timer_steps_ns.push_back(result.machine.timer_step_ns);
}

void Observations::add_scaling(std::size_t row, const Result& result) {
  add_findings(rows[row], rows[row].scaling, result);
  rows[row].sends_per_second[result.threads].push_back(result.sends_per_second);
}

}  // namespace impel

#include "workloads/compare/observations.h"

#include <fmt/core.h>

#include <algorithm>

namespace impel {
namespace {

void add_once(std::vector<std::string>& sentences, std::string sentence) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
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
  for (const auto& [feature, emulated, detail] : result.limitations) {
    if (const auto key = threshold_named_in(feature)) {
      ++faults.unmeasured[*key];
    } else {
      add_once(row.notes, fmt::format("{} {}: {}", emulated ? "emulated" : "unsupported", feature, detail));
    }
  }
}

}  // namespace

void Observations::add_counts(std::size_t row, const Result& result) {
  RowObservations& seen = rows[row];
  add_findings(seen, seen.counting, result);
  machine = result.machine;
  if (!result.cache) return;
  const CacheCounts& cache = *result.cache;
  seen.counts = {result.counts.sends, cache.misses, cache.probes, cache.growths, cache.flushes, cache.bytes};
  seen.most_misses = result.most_misses;
  seen.most_bytes = result.most_bytes;
}

void Observations::add_timing(std::size_t row, const Result& result, BlockValues values) {
  RowObservations& seen = rows[row];
  add_findings(seen, seen.timing, result);
  seen.blocks.push_back(std::move(values));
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

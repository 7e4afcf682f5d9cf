#include "workloads/compare/choice.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "workloads/compare/metrics.h"

namespace impel {
namespace {

// A smaller saving of memory is no reason to change sides.
constexpr std::uint64_t kLeastBytesWorthSaving = 64 << 10;

bool differs(const Measurement* measurement) {
  return measurement && (measurement->judgement->verdict == Verdict::faster ||
                         measurement->judgement->verdict == Verdict::slower);
}

Candidate candidate_of(const Row& row, bool is_first) {
  Candidate side{&row, is_first};
  const auto judged = [&](const char* metric) {
    const Measurement* found = row.find(metric);
    return found && (found->judgement || is_first) ? found : nullptr;
  };
  // For a program, CPU time plays the part of the cost, and wall time that of the throughput.
  const Measurement* cost = judged(kCost) ? judged(kCost) : judged(kCpuTime);
  const Measurement* throughput = judged(kThroughput) ? judged(kThroughput) : judged(kWallTime);
  side.time = cost ? cost : judged("paced_latency_p99") ? judged("paced_latency_p99") : throughput;
  for (const Measurement& measurement : row.measurements) {
    if (!side.time) side.time = judged(measurement.metric.c_str());
  }
  if (is_first) return side;
  // Lower throughput without a higher cost means that the side stalls. It is then judged by its throughput.
  const bool stalls = differs(throughput) && throughput->judgement->verdict == Verdict::slower &&
                      side.time->judgement->verdict != Verdict::slower;
  if (stalls || (differs(throughput) && !differs(side.time))) side.time = throughput;
  side.judgement = side.time ? *side.time->judgement : Judgement{};
  for (const Measurement& measurement : row.measurements) {
    const bool slower = measurement.judgement && measurement.judgement->verdict == Verdict::slower;
    if (slower && (!side.slower_measure || &measurement == side.time)) side.slower_measure = &measurement;
  }
  return side;
}

std::uint64_t bytes_of(const Candidate& side) {
  if (const Measurement* peak = side.row->find(kPeakMemory))
    return static_cast<std::uint64_t>(peak->ns.median);
  return side.row->counts ? side.row->counts->bytes : UINT64_MAX;
}

// Whether `side` needs so much less memory than `other` that it is worth switching to. One of the two must be
// the first side. Programs are compared by the verdict on their peak memory.
bool is_leaner(const Candidate& side, const Candidate& other) {
  const Measurement *ours = side.row->find(kPeakMemory), *theirs = other.row->find(kPeakMemory);
  if (ours && theirs) {
    const auto is = [](const Measurement* peak, Verdict verdict) {
      return peak->judgement && peak->judgement->verdict == verdict;
    };
    return is(ours, Verdict::faster) || is(theirs, Verdict::slower);
  }
  return side.row->counts && other.row->counts &&
         bytes_of(side) + std::max(kLeastBytesWorthSaving, bytes_of(other) / 10) <= bytes_of(other);
}

bool has_no_more_of_any_count(const Candidate& side, const Candidate& other) {
  const auto &ours = side.row->counts, &theirs = other.row->counts;
  if (ours && theirs && side.row->build != other.row->build && ours->sends > theirs->sends) return false;
  return ours && theirs && ours->misses <= theirs->misses && ours->probes <= theirs->probes &&
         ours->bytes <= theirs->bytes;
}

// Of those that `qualify`, the one with the least `key`.
const Candidate* least(std::span<const Candidate> sides, auto qualify, auto key) {
  const Candidate* found = nullptr;
  for (const Candidate& side : sides) {
    if (side.contends() && qualify(side) && (!found || key(side) < key(*found))) found = &side;
  }
  return found;
}

double time_ratio_of(const Candidate& side) { return side.judgement.ratio; }

}  // namespace

std::vector<Candidate> candidates_of(std::span<const Row> sides) {
  std::vector<Candidate> all;
  const Row& reference = reference_among(sides);
  for (const Row& row : sides) all.push_back(candidate_of(row, &row == &reference));
  return all;
}

const Candidate& reference_candidate(std::span<const Candidate> sides) {
  const auto found = std::ranges::find_if(sides, &Candidate::is_reference);
  return found == sides.end() ? sides.front() : *found;
}

// The threshold is 5% of 20 ns. The programs in docs/policies.md spend at least that on other work per send.
bool is_little_for_the_program(const Row& row) {
  constexpr double kLittlePerSend = 1e-9;
  return row.added_seconds &&
         std::abs(*row.added_seconds) < kLittlePerSend * static_cast<double>(row.recorded_sends.value_or(0));
}

const Candidate* choose(std::span<const Candidate> sides, bool timed) {
  const Candidate& first = reference_candidate(sides);
  const bool some_fail = std::ranges::any_of(sides, &Candidate::fails);
  const auto was_measured = [&](const Candidate& side) {
    return side.is_comparable() && (timed || side.row->counts);
  };
  if (!some_fail && std::ranges::count_if(sides, was_measured) < 2) return nullptr;
  if (!timed) {
    const auto is_lowest = [&](const Candidate& side) {
      return std::ranges::all_of(sides, [&](const Candidate& other) {
        return other.fails() || !other.row->counts || has_no_more_of_any_count(side, other);
      });
    };
    const bool all_equal = !some_fail && std::ranges::all_of(sides, is_lowest);
    return all_equal ? nullptr
                     : least(
                           sides, [&](const Candidate& side) { return side.row->counts && is_lowest(side); },
                           bytes_of);
  }

  // Among the sides whose intervals overlap the fastest side's, picks the one that needs the least memory.
  const auto as_fast_as = [&](const Candidate* fastest, auto qualify) {
    return least(
        sides,
        [&](const Candidate& side) { return qualify(side) && side.judgement.low <= fastest->judgement.high; },
        [](const Candidate& side) { return std::pair{bytes_of(side), time_ratio_of(side)}; });
  };
  // A small gain in a replay is no reason to choose another runtime. Runtimes also differ in work that a
  // replay leaves out, such as loading and allocation, and that matters more.
  const auto is_faster = [&](const Candidate& side) {
    return side.is(Verdict::faster) &&
           !(side.row->runtime != first.row->runtime && is_little_for_the_program(*side.row));
  };
  if (const Candidate* fastest = least(sides, is_faster, time_ratio_of))
    return as_fast_as(fastest, is_faster);
  if (!first.contends()) return least(sides, [](const Candidate&) { return true; }, time_ratio_of);

  const auto saves_memory = [&](const Candidate& side) {
    return side.is(Verdict::same) && !side.slower_measure && side.judgement.low <= 1 &&
           is_leaner(side, first);
  };
  if (const Candidate* leaner = least(sides, saves_memory, bytes_of)) return leaner;
  const auto is_worse = [&](const Candidate& side) {
    return side.fails() || side.slower_measure || is_leaner(first, side);
  };
  return std::ranges::any_of(sides, is_worse) ? &first : nullptr;
}

bool is_best(const Candidate& side, std::span<const Candidate> sides, const Candidate* chosen,
             double margin) {
  const auto contends = [&](const Candidate& each) {
    return each.contends() && !each.slower_measure &&
           (!chosen || each.judgement.low <= chosen->judgement.high * (1 + margin));
  };
  if (&side == chosen) return true;
  return side.row->counts && contends(side) && std::ranges::none_of(sides, [&](const Candidate& other) {
           return contends(other) && has_no_more_of_any_count(other, side) &&
                  !has_no_more_of_any_count(side, other) && other.judgement.low <= side.judgement.high;
         });
}

}  // namespace impel

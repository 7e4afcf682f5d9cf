#include "server/report/run_summary.h"

#include <fmt/format.h>

#include "server/base/text.h"
#include "server/report/caveats.h"
#include "server/report/phrases.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

constexpr std::array<const char*, kInstrumentNames.size()> kInstrumentTitles{"time per send (batches)",
                                                                             "latency (single sends)",
                                                                             "paced latency",
                                                                             "category attach",
                                                                             "swizzle",
                                                                             "association read",
                                                                             "association write",
                                                                             "class life cycle",
                                                                             "weak reference",
                                                                             "@synchronized",
                                                                             "grace period"};

constexpr std::pair<const char*, std::uint64_t Counts::*> kOtherWork[] = {
    {"attaches", &Counts::attaches},
    {"swizzles", &Counts::swizzles},
    {"association operations", &Counts::association_ops},
    {"classes created", &Counts::classes_created},
    {"classes disposed of", &Counts::classes_disposed},
    {"weak operations", &Counts::weak_ops},
    {"@synchronized blocks", &Counts::synchronized_ops}};

std::string heading(const Result& result) {
  std::vector<std::string> sentences{fmt::format(
      "{} on {}: {}, {}, seed {}; {}, {}.", result.workload, result.runtime,
      counted(result.threads, "sender"),
      result.passes ? counted(*result.passes, "pass", "es") : format_time(result.duration_seconds),
      result.seed, result.dispatch, describe_options(result.options))};
  for (const Limitation& limitation : result.limitations) {
    if (limitation.changes_the_work())
      sentences.push_back("Not as asked, " + describe_limitation(limitation) + '.');
  }
  return clean_text(paragraph(sentences));
}

Outline::Table timings(const Result& result) {
  Outline::Table table{"Timings", {"", "mean", "p50", "p99", "p99.9", "max", "timed"}};
  for (std::size_t i = 0; i < kInstrumentTitles.size(); ++i) {
    const Histogram& times = result.timings.histograms[i];
    if (times.empty()) continue;
    auto& cells = table.rows.emplace_back(1, Outline::Cell{kInstrumentTitles[i]});
    for (const double time :
         {times.mean(), times.quantile(0.5), times.quantile(0.99), times.quantile(0.999), times.quantile(1)})
      cells.push_back({format_time(time), CellStyle::number});
    cells.push_back({format_count(times.count()), CellStyle::number});
  }
  return table;
}

void add_fact(Outline::Table& table, std::string name, std::string_view value) {
  table.rows.push_back({{std::move(name)}, name_cell(value)});
}

void add_cache(Outline::Table& table, const CacheCounts& cache, std::uint64_t sends) {
  add_fact(table, "misses",
           fmt::format("{} ({:.4f}% of sends)", cache.misses, sends ? cache.misses * 100.0 / sends : 0));
  add_fact(
      table, "caches",
      fmt::format("{} in {}; {} growths, {} flushes", format_bytes(cache.bytes),
                  counted(cache.tables, "table"), format_count(cache.growths), format_count(cache.flushes)));
  add_fact(table, "reclamation",
           fmt::format("{} tables retired, {} freed in {} grace periods, {} waiting",
                       format_count(cache.retired), format_count(cache.freed),
                       format_count(cache.grace_periods), format_bytes(cache.retired_bytes)));
}

void add_machine(Outline::Table& table, const Result& result) {
  const Machine& machine = result.machine;
  add_fact(table, "machine", fmt::format("{}, {}", machine.cpu, counted(machine.cores, "core")));
  add_fact(table, "timer",
           fmt::format("floor {} (part of every latency), step {}", format_time(machine.timer_floor_ns / 1e9),
                       format_time(machine.timer_step_ns / 1e9)));
  if (machine.cpu_limit) {
    add_fact(table, "CPU limit",
             fmt::format("{:g} cores, throttled for {:.2f} s", *machine.cpu_limit,
                         machine.throttled_seconds.value_or(0)));
  }
  if (machine.threads_outnumber_cores) {
    add_fact(table, "note",
             fmt::format("{} threads outnumber the cores, so timings include waits for one",
                         result.total_threads));
  }
}

Outline::Table facts(const Result& result) {
  Outline::Table table{"Totals", {"", "value"}};
  add_fact(table, "sends",
           fmt::format("{} ({} per second)", format_count(result.counts.sends),
                       format_count(result.sends_per_second)));
  std::vector<std::string> other_work;
  for (const auto& [name, count] : kOtherWork) {
    if (result.counts.*count)
      other_work.push_back(fmt::format("{} {}", format_count(result.counts.*count), name));
  }
  if (!other_work.empty()) add_fact(table, "other work", fmt::format("{}", fmt::join(other_work, ", ")));
  if (result.cache) add_cache(table, *result.cache, result.counts.sends);
  add_fact(table, "memory",
           fmt::format("{} resident at the peak; the runtime's share is {}",
                       format_bytes(result.memory.peak_resident_bytes),
                       format_bytes(result.memory.runtime_bytes)));
  add_machine(table, result);
  for (const Limitation& limitation : result.limitations) {
    if (!limitation.changes_the_work()) add_fact(table, "note", describe_limitation(limitation));
  }
  add_fact(table, "violations", std::to_string(result.counts.violations));
  return table;
}

}  // namespace

Outline outline_of(const Result& result) {
  Outline outline{
      .title = "Impel run",
      .answers = {{.text = heading(result)}},
      .conclusion = result.passed() ? "PASSED" : "FAILED",
      .outcome = result.passed() ? Outcome::passed : Outcome::failed,
      .sections = {{clean_text(result.workload), {}, class_tables(result.most_misses, result.most_bytes)}}};
  for (const std::string& failure : result.failures)
    outline.failures.push_back(clean_text("FAILED " + failure));
  std::vector<Outline::Table>& tables = outline.sections.front().tables;
  tables.insert(tables.begin(), {timings(result), facts(result)});
  std::erase_if(tables, [](const Outline::Table& table) { return table.rows.empty(); });
  return outline;
}

std::string summary_of(const RunOutcome& outcome) {
  Outline outline = outcome.result ? outline_of(*outcome.result) : Outline{};
  for (Outline::Section& section : outline.sections)
    std::erase_if(section.tables,
                  [](const Outline::Table& table) { return table.headings.front() == "class"; });
  if (outcome.state == RunOutcome::State::cancelled)
    outline.conclusion = "CANCELLED: " + printable(outcome.reason);
  if (outcome.state == RunOutcome::State::crashed)
    outline.conclusion = "CRASHED: " + printable(outcome.reason);
  return as_text(outline);
}

}  // namespace impel

#include "server/report/run_summary.h"

#include <fmt/format.h>

#include "server/base/text.h"
#include "workloads/input/units.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

constexpr std::array<const char*, kInstrumentNames.size()> kInstrumentTitles{
    "cost a send (batches)", "latency (single sends)", "paced latency",    "category attach", "swizzle",
    "association read",      "association write",      "class life cycle", "weak reference",  "@synchronized",
    "grace period"};

constexpr std::pair<const char*, std::uint64_t Counts::*> kOtherWork[] = {
    {"attaches", &Counts::attaches},
    {"swizzles", &Counts::swizzles},
    {"association operations", &Counts::association_ops},
    {"classes created", &Counts::classes_created},
    {"classes disposed of", &Counts::classes_disposed},
    {"weak operations", &Counts::weak_ops},
    {"@synchronized blocks", &Counts::synchronized_ops}};

std::string counted(std::uint64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string heading(const Result& result) {
  std::string text = fmt::format(
      "{} on {}: {}, {}, seed {}\n", printable(result.workload), printable(result.runtime),
      counted(result.threads, "sender", "senders"),
      result.passes ? counted(*result.passes, "pass", "passes") : format_time(result.duration_seconds),
      result.seed);
  text += fmt::format("{}, {}\n", result.dispatch, describe_options(result.options));
  return text;
}

TextTable timings(const Result& result) {
  TextTable table{"lrrrrrr"};
  table.add({"", "mean", "p50", "p99", "p99.9", "max", "timed"});
  for (std::size_t i = 0; i < kInstrumentTitles.size(); ++i) {
    const Histogram& times = result.timings.histograms[i];
    if (times.empty()) continue;
    table.add({kInstrumentTitles[i], format_time(times.mean()), format_time(times.quantile(0.5)),
               format_time(times.quantile(0.99)), format_time(times.quantile(0.999)),
               format_time(times.quantile(1)), format_count(times.count())});
  }
  return table;
}

void add_cache(TextTable& table, const CacheCounts& cache, std::uint64_t sends) {
  table.add({"misses",
             fmt::format("{} ({:.4f}% of sends)", cache.misses, sends ? cache.misses * 100.0 / sends : 0)});
  table.add({"caches", fmt::format("{} in {}; {} growths, {} flushes", format_bytes(cache.bytes),
                                   counted(cache.tables, "table", "tables"), format_count(cache.growths),
                                   format_count(cache.flushes))});
  table.add(
      {"reclamation", fmt::format("{} tables retired, {} freed in {} grace periods, {} waiting",
                                  format_count(cache.retired), format_count(cache.freed),
                                  format_count(cache.grace_periods), format_bytes(cache.retired_bytes))});
}

void add_machine(TextTable& table, const Result& result) {
  const Machine& machine = result.machine;
  table.add({"machine", fmt::format("{}, {}", machine.cpu, counted(machine.cores, "core", "cores"))});
  table.add({"timer", fmt::format("floor {} (part of every latency), step {}",
                                  format_time(machine.timer_floor_ns / 1e9),
                                  format_time(machine.timer_step_ns / 1e9))});
  if (machine.cpu_limit) {
    table.add({"CPU limit", fmt::format("{:g} cores, throttled for {:.2f} s", *machine.cpu_limit,
                                        machine.throttled_seconds.value_or(0))});
  }
  if (machine.threads_outnumber_cores) {
    table.add({"note", fmt::format("{} threads outnumber the cores, so timings include waits for one",
                                   result.total_threads)});
  }
}

TextTable facts(const Result& result) {
  TextTable table{"ll"};
  table.add({"sends", fmt::format("{} ({} a second)", format_count(result.counts.sends),
                                  format_count(result.sends_per_second))});
  std::vector<std::string> other_work;
  for (const auto& [name, count] : kOtherWork) {
    if (result.counts.*count)
      other_work.push_back(fmt::format("{} {}", format_count(result.counts.*count), name));
  }
  if (!other_work.empty()) table.add({"other work", fmt::format("{}", fmt::join(other_work, ", "))});
  if (result.cache) add_cache(table, *result.cache, result.counts.sends);
  table.add({"memory", fmt::format("{} resident at the peak; the runtime's share is {}",
                                   format_bytes(result.memory.peak_resident_bytes),
                                   format_bytes(result.memory.runtime_bytes))});
  add_machine(table, result);
  for (const Limitation& limitation : result.limitations) {
    const char* lacking = limitation.feature.starts_with("threshold ") ? "skipped" : "unsupported";
    table.add({limitation.emulated ? "emulated" : lacking, limitation.feature + ": " + limitation.detail});
  }
  table.add({"violations", std::to_string(result.counts.violations)});
  return table;
}

std::string verdict(const RunOutcome& outcome) {
  if (outcome.state == RunOutcome::State::passed) return "PASSED\n";
  if (outcome.state != RunOutcome::State::failed) {
    const bool cancelled = outcome.state == RunOutcome::State::cancelled;
    return fmt::format("{}: {}\n", cancelled ? "CANCELLED" : "CRASHED", printable(outcome.reason));
  }
  std::string text = "FAILED\n";
  for (const std::string& failure : outcome.result->failures) text += "  " + printable(failure) + "\n";
  return text;
}

Outline::Table outline_table(std::string title, std::vector<std::string> headings, const TextTable& text,
                             std::size_t first_row) {
  Outline::Table table{std::move(title), std::move(headings)};
  for (const auto& row : std::span{text.rows()}.subspan(first_row)) {
    auto& cells = table.rows.emplace_back();
    for (const std::string& cell : row)
      cells.push_back({clean_text(cell), cells.empty()                            ? CellStyle::words
                                         : text.alignments()[cells.size()] == 'r' ? CellStyle::number
                                                                                  : CellStyle::name});
  }
  return table;
}

}  // namespace

std::string summary_of(const RunOutcome& outcome) {
  if (!outcome.result) return verdict(outcome);
  const Result& result = *outcome.result;
  return fmt::format("{}\n{}\n{}\n{}", heading(result), timings(result).render("  "),
                     facts(result).render("  "), verdict(outcome));
}

Outline outline_of(const Result& result) {
  const TextTable times = timings(result);
  Outline::Section section{
      clean_text(result.workload), {}, class_tables(result.most_misses, result.most_bytes)};
  section.tables.insert(section.tables.begin(), {outline_table("Timings", times.rows().front(), times, 1),
                                                 outline_table("Totals", {"", "value"}, facts(result), 0)});
  std::erase_if(section.tables, [](const Outline::Table& table) { return table.rows.empty(); });
  std::string text = heading(result);
  text.replace(text.find('\n'), 1, "; ").back() = '.';
  return {.title = "Impel run", .answers = {{.text = clean_text(text)}}, .sections = {section}};
}

}  // namespace impel

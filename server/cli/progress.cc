#include "server/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include <cmath>
#include "server/base/log.h"
#include "server/base/text.h"
#include "server/service/timeline.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

std::string status_of(const Sample& sample) {
  if (sample.phase == Phase::setting_up) return "setting up";
  std::string text =
      fmt::format("{:>6} sends/s", format_count(sample.counts.sends / sample.interval_seconds));
  if (sample.phase == Phase::warming_up) return text + "  warming up";
  if (const Histogram& cost = sample.timings[Instrument::cost]; !cost.empty()) {
    text += fmt::format("  cost {}", format_time(cost.quantile(0.5)));
  }
  if (const Histogram& latency = sample.timings[Instrument::latency]; !latency.empty()) {
    text += fmt::format("  latency p50 {} p99 {}", format_time(latency.quantile(0.5)),
                        format_time(latency.quantile(0.99)));
  }
  if (sample.cache)
    text += fmt::format("  {} misses/s", format_count(sample.cache->misses / sample.interval_seconds));
  return text;
}

}  // namespace

StatusLine::StatusLine() {
  const char* kind = std::getenv("TERM");
  terminal_ = isatty(STDERR_FILENO) && kind && std::string_view{kind} != "dumb";
}

void StatusLine::show(std::string_view text) {
  showing_ = terminal_;
  // Wrapping is turned off while the line is drawn, because \r cannot return to the start of a wrapped line.
  say(fmt::format(fmt::runtime(terminal_ ? "\r\x1b[K\x1b[?7l{}\x1b[?7h" : "{}\n"), printable(text)));
}

StatusLine::~StatusLine() {
  if (showing_) say("\r\x1b[K");
}

void RunProgress::add(const Sample& sample) {
  violations_ += sample.counts.violations;
  recent_ += sample;
  if (recent_.interval_seconds < (line_.in_place() ? 0.15 : 0.95)) return;
  line_.show(fmt::format("{:5.1f} s {:3.0f}%  {}{}", sample.elapsed_seconds, sample.progress * 100,
                         violations_ ? fmt::format("{} VIOLATIONS  ", violations_) : "", status_of(recent_)));
  recent_ = {};
}

void ComparisonProgress::show(const CompareProgress& progress) {
  if (progress.so_far) {
    std::size_t settled = 0;
    for (const Row& row : progress.so_far->rows) {
      for (const Measurement& each : row.measurements)
        settled += each.judgement && each.judgement->verdict != Verdict::inconclusive;
    }
    verdicts_ = fmt::format("; {} of {} verdicts are in", settled, count_verdicts(*progress.so_far, true));
  }
  const auto now = std::chrono::steady_clock::now();
  if (!line_.in_place() && now - shown_ < std::chrono::seconds{2}) return;
  shown_ = now;
  line_.show(fmt::format("{}: {} runs, at most {:.0f} s left{}", progress.stage, progress.runs_done,
                         std::ceil(progress.seconds_left), verdicts_));
}

}  // namespace impel

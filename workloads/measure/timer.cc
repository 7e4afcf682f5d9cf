#include "workloads/measure/timer.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>

namespace impel {
namespace {

using Clock = std::chrono::steady_clock;

struct Reading {
  Clock::time_point time;
  Ticks ticks = 0;
};

// The tightest of several tries, since any one of them may be interrupted.
Reading read_both() {
  Reading best;
  Ticks tightest = std::numeric_limits<Ticks>::max();
  for (int i = 0; i < 8; ++i) {
    const Ticks before = read_ticks();
    const auto time = Clock::now();
    const Ticks width = read_ticks() - before;
    if (width < tightest) tightest = width, best = {time, before + width / 2};
  }
  return best;
}

// Times ever longer delays: the intervals cluster at multiples of the step. A counter that is scaled or that
// must never repeat itself adds a tick here and there, which is not a step.
Ticks measure_step() {
  std::array<Ticks, 1024> intervals;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const Ticks start = read_ticks();
    for (std::size_t turn = 0; turn < i / 4; ++turn) asm volatile("");
    intervals[i] = read_ticks() - start;
  }
  std::ranges::sort(intervals);
  const Ticks first = intervals.front(), last = intervals[intervals.size() * 9 / 10];
  Ticks clusters = 0, distinct = 0;
  for (std::size_t i = 1; i < intervals.size() && intervals[i] <= last; ++i) {
    distinct += intervals[i] > intervals[i - 1];
    clusters += intervals[i] > intervals[i - 1] + 2;
  }
  const bool dense = distinct * 3 > last - first;
  const Ticks steps = dense ? distinct : clusters;
  return steps == 0 ? 1 : (last - first + steps / 2) / steps;
}

}  // namespace

Timer Timer::calibrated() {
  const Reading first = read_both();
  std::array<Ticks, 1001> empty_intervals;
  for (Ticks& interval : empty_intervals) {
    const Ticks start = read_ticks();
    interval = read_ticks() - start;
  }
  std::ranges::sort(empty_intervals);
  const Ticks step = measure_step();
  while (Clock::now() - first.time < std::chrono::milliseconds{1}) {
  }
  const Reading last = read_both();

  const double tick_ns = std::chrono::duration<double, std::nano>{last.time - first.time}.count() /
                         static_cast<double>(last.ticks - first.ticks);
  return {.picoseconds_per_tick = tick_ns * 1e3,
          .floor_ns = static_cast<double>(empty_intervals[empty_intervals.size() / 2]) * tick_ns,
          .step_ns = static_cast<double>(step) * tick_ns};
}

}  // namespace impel

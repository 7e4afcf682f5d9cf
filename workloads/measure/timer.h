// The processor's cycle counter, fenced so that the work being timed cannot leak out of an interval.
#pragma once

#include <cstdint>

#include "workloads/measure/histogram.h"

namespace impel {

using Ticks = std::uint64_t;

#if defined(__x86_64__)
inline constexpr char kTimerName[] = "rdtsc";
inline Ticks read_ticks() {
  std::uint32_t low, high;
  asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
  return Ticks{high} << 32 | low;
}
#elif defined(__aarch64__)
inline constexpr char kTimerName[] = "cntvct_el0";
inline Ticks read_ticks() {
  Ticks ticks;
  asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
  return ticks;
}
#endif

struct Timer {
  double picoseconds_per_tick = 0;
  double floor_ns = 0;
  double step_ns = 0;

  // Takes about a millisecond.
  [[nodiscard]] static Timer calibrated();

  // The counters of two cores may differ slightly, so an interval that moved between them can be negative.
  [[nodiscard]] Picoseconds between(Ticks start, Ticks end, double divisor = 1) const {
    return end < start
               ? 0
               : static_cast<Picoseconds>(static_cast<double>(end - start) * picoseconds_per_tick / divisor);
  }
  [[nodiscard]] double ticks_per_second() const { return 1e12 / picoseconds_per_tick; }
};

}  // namespace impel

#include "workloads/stress/worker/memory_watch.h"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include "workloads/measure/system_files.h"
#include "workloads/stress/worker/report.h"
#include "workloads/stress/worker/stressed_runtime.h"

namespace impel {
namespace {

constexpr std::chrono::milliseconds kReadingInterval{20};
constexpr std::size_t kMostReadings = 4096;  // more than the longest turn takes

// The growth allowed from one quarter of a turn to the next. The heap's size is exact. Resident memory also
// includes what a runtime maps for itself, but it grows by huge pages and tends to stay at its peak.
constexpr std::uint64_t kHeapTolerance = 128 << 10;
constexpr std::uint64_t kResidentTolerance = 8 << 20;

impel_statistics statistics() {
  impel_statistics now{};
  if (stressed_runtime().impel_get_statistics) stressed_runtime().impel_get_statistics(&now, sizeof now);
  return now;
}

void judge(const char* memory, const MemoryTrend& trend, std::uint64_t tolerance) {
  if (!trend.keeps_rising_by(tolerance)) return;
  const auto& floors = trend.floors;
  violation(fmt::format("{}, between rounds", memory), "level",
            fmt::format("at least {}, {}, {} and {} KiB in the four quarters of the turn", floors[0] >> 10,
                        floors[1] >> 10, floors[2] >> 10, floors[3] >> 10));
}

}  // namespace

MemoryWatch::MemoryWatch() : tables_at_first_{statistics().live_tables} {
  heap_.reserve(kMostReadings);
  resident_.reserve(kMostReadings);
}

void MemoryWatch::after_round() {
  if (stressed_runtime().impel_reclaim) stressed_runtime().impel_reclaim();
  const impel_statistics now = statistics();
  if (now.live_tables != tables_at_first_ || now.freed != now.retired) {
    violation(
        "cache tables, with the round's classes and readers gone", "all freed",
        fmt::format("{} live and {} retired", now.live_tables - tables_at_first_, now.retired - now.freed));
  }

  const auto time = std::chrono::steady_clock::now();
  if (time - last_reading_ < kReadingInterval || heap_.size() == kMostReadings) return;
  last_reading_ = time;
  const struct mallinfo2 heap = mallinfo2();
  // A sanitizer has replaced the allocator. It holds freed memory back, and looks for leaks itself.
  if (heap.arena == 0) return;
  heap_.push_back(heap.uordblks + heap.hblkhd);
  malloc_trim(0);
  resident_.push_back(resident_bytes(getpid()));
}

void MemoryWatch::after_last_round() const {
  Scoreboard& board = scoreboard();
  board.heap = MemoryTrend::of(heap_);
  board.resident = MemoryTrend::of(resident_);
  judge("allocated memory", board.heap, kHeapTolerance);
  judge("resident memory", board.resident, kResidentTolerance);
}

}  // namespace impel

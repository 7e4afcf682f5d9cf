// Telling a leak from a high-water mark. Memory is read between rounds, when all that a round made is gone.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace impel {

struct MemoryTrend {
  static constexpr std::size_t kLeastReadings = 16;

  // The lowest reading in each quarter of a turn, in bytes. All zero if there were too few to say.
  std::array<std::uint64_t, 4> floors{};

  static MemoryTrend of(std::span<const std::uint64_t> readings) {
    MemoryTrend trend;
    if (readings.size() < kLeastReadings) return trend;
    const std::size_t length = readings.size() / trend.floors.size();
    for (std::size_t i = 0; i < trend.floors.size(); ++i) {
      trend.floors[i] = std::ranges::min(readings.subspan(i * length, length));
    }
    return trend;
  }

  [[nodiscard]] bool is_known() const { return floors.front() != 0; }

  // A leak raises the minimum in every quarter. Warming up, a spike, or a table that doubles once does not.
  [[nodiscard]] bool keeps_rising_by(std::uint64_t bytes) const {
    const auto is_level = [bytes](std::uint64_t one, std::uint64_t next) { return next <= one + bytes; };
    return std::ranges::adjacent_find(floors, is_level) == floors.end();
  }
};

}  // namespace impel

// Decides when a child must be ended: a worker, a stress worker, or a user's program in a comparison.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

namespace impel {

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  struct Allowance {
    Clock::duration without_progress;
    std::uint64_t resident_bytes;
    std::optional<Clock::duration> in_all;
  };
  enum class Breach { hung, too_large, too_long };

  explicit Watchdog(Allowance allowance) : allowance_{allowance} {}

  void note_progress() { has_progressed_ = true; }

  // Call it at least ten times a second. A much longer gap means that this process was stopped, or the
  // machine was, and counts only in part towards a hang.
  [[nodiscard]] std::optional<Breach> check(std::uint64_t resident_bytes) {
    constexpr std::chrono::milliseconds kLongestGap{200};
    const auto previous = std::exchange(checked_, Clock::now());
    watched_ += std::min<Clock::duration>(checked_ - previous, kLongestGap);
    if (std::exchange(has_progressed_, false)) progressed_ = watched_;
    if (watched_ - progressed_ > allowance_.without_progress) return Breach::hung;
    if (resident_bytes > allowance_.resident_bytes) return Breach::too_large;
    if (allowance_.in_all && checked_ - started_ > *allowance_.in_all) return Breach::too_long;
    return std::nullopt;
  }

  // Up to the latest check, without the long gaps.
  [[nodiscard]] Clock::duration watched() const { return watched_; }

 private:
  const Allowance allowance_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point checked_ = started_;
  Clock::duration watched_{}, progressed_{};
  bool has_progressed_ = false;
};

}  // namespace impel

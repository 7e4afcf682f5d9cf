// The memory that a stress worker shares with its supervisor. Unlike a pipe it needs no thread to keep it up
// to date, so it is current however the worker ends, and the worker's forked children can write to it too.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "workloads/stress/memory_trend.h"

namespace impel {

// impel-stress is started with the scoreboard's file at this descriptor.
inline constexpr int kScoreboardDescriptor = 3;

template <std::size_t kCapacity>
class FixedText {
 public:
  void set(std::string_view text) { letters_[text.copy(letters_.data(), kCapacity - 1)] = '\0'; }
  // Bounded, since a faulty runtime may have written anything here.
  [[nodiscard]] std::string get() const { return {letters_.data(), strnlen(letters_.data(), kCapacity)}; }

 private:
  std::array<char, kCapacity> letters_{};
};

// Counters are relaxed: they must not order the threads that they count. The supervisor reads the rest only
// once the worker has ended.
struct Scoreboard {
  // The threads that do one job, such as "send" or "attach".
  struct alignas(64) Role {
    FixedText<32> name;
    std::atomic<std::uint32_t> running;
    std::atomic<std::uint64_t> steps;
  };
  enum class Ending : std::uint32_t { none, claimed, passed, violated, unsupported, refused, failed };

  // Written before the worker starts.
  FixedText<4096> library;
  std::uint32_t scenario;  // in kStressScenarios
  std::uint32_t senders;
  std::uint64_t seed;
  std::int32_t supervisor;  // its process

  std::atomic<bool> stop;  // the worker ends its round, and is done

  std::array<Role, 16> roles;
  alignas(64) std::atomic<std::uint64_t> sends;
  alignas(64) std::atomic<std::uint64_t> signals;
  std::atomic<std::uint64_t> rounds;
  FixedText<256> options;    // the runtime's, in the present round
  FixedText<256> emulation;  // how the scenario was adapted to this runtime, if it was
  MemoryTrend heap, resident;

  // The first thread with something to say claims `ending`, fills in the texts, and then sets it.
  std::atomic<Ending> ending;
  FixedText<1024> subject, expected, seen;
};

}  // namespace impel

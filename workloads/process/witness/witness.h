// What passes between the impel program and a signal witness. signal_relay.h says what that is for.
#pragma once

#include <chrono>
#include <cstdint>

namespace impel::witness {

inline constexpr char kProgram[] = "libexec/impel/signal-witness";

// The witness's standard input is a socket, on which it sends a Sighting for each signal that it gets. When
// it receives any message, it sends its pending sightings and then one with signal 0. It exits when the
// socket closes.
struct Sighting {
  std::uint32_t signal = 0;
  std::uint32_t sender = 0;
  std::chrono::steady_clock::time_point time;
};

}  // namespace impel::witness

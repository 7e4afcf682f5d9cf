// What passes between the impel program and a signal witness. signal_relay.h says what that is for.
#pragma once

#include <chrono>
#include <cstdint>

namespace impel::witness {

inline constexpr char kProgram[] = "libexec/impel/signal-witness";

// The witness's standard input is a socket, on which it sends one of these for each signal that it gets. It
// answers any message with one for signal 0, after all those that had come by then. It ends when the socket
// does.
struct Sighting {
  std::uint32_t signal = 0;
  std::uint32_t sender = 0;
  std::chrono::steady_clock::time_point time;
};

}  // namespace impel::witness

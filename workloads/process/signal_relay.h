// Passes this process's signals on to a user's program, so that each arrives once.
// A terminal signals a whole process group, and a service manager each process of a unit in turn. Such a
// signal reaches the program by itself, but the kernel does not say that it went to others too. So an idle
// process, a witness, stands beside the program. Each signal is held for a moment, and passed on only if the
// witness did not get the same one from the same sender.
#pragma once

#include <sys/signalfd.h>

#include <deque>

#include "workloads/process/child.h"
#include "workloads/process/witness/witness.h"

namespace impel {

class SignalRelay {
 public:
  using Clock = std::chrono::steady_clock;

  explicit SignalRelay(pid_t program) : program_{program} {}

  void hold(const signalfd_siginfo& signal);
  [[nodiscard]] bool holds(int signal) const;
  // Call it when this process has been continued. The SIGCONT itself is lost if a stop follows it closely.
  void forget_stop_requests();
  // Passes on or drops each signal that has been held for long enough. Returns when to call it again.
  Clock::time_point pass_on();

 private:
  class Witness {
   public:
    explicit Witness(bool has_own_group);
    // Whether it got a signal like this one, since a moment before `held.time`. Each sighting counts once.
    bool has_seen(const witness::Sighting& held);
    void forget(bool (*is_void)(int signal));

   private:
    void catch_up();

    std::pair<Descriptor, Descriptor> sockets_ = Descriptor::socket_pair();
    Child process_;
    std::deque<witness::Sighting> sightings_;
  };

  struct Held {
    witness::Sighting arrival;
    std::optional<sigval> value;
  };

  void forget(bool (*is_void)(int signal));

  const pid_t program_;
  // `apart_` is outside our process group. It is used if the program has left the group, and so does not get
  // the signals that are sent to the group.
  Witness in_group_{false}, apart_{true};
  std::deque<Held> held_;
};

[[nodiscard]] inline bool is_stop_request(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace impel

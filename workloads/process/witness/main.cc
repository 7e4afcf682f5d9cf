// signal-witness: does nothing but tell the impel program which signals it gets. It starts with all of them
// blocked.
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "workloads/process/witness/witness.h"

int main() {
  sigset_t all;
  sigfillset(&all);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  const auto tell = [](const signalfd_siginfo& signal) {
    const impel::witness::Sighting sighting{signal.ssi_signo, signal.ssi_pid,
                                            std::chrono::steady_clock::now()};
    return write(STDIN_FILENO, &sighting, sizeof sighting) > 0;
  };
  for (pollfd sources[] = {{STDIN_FILENO, POLLIN}, {signals, POLLIN}}; signals >= 0;) {
    poll(sources, 2, -1);
    for (signalfd_siginfo signal; read(signals, &signal, sizeof signal) > 0;) tell(signal);
    if (char question = 0; sources[0].revents != 0 && (read(STDIN_FILENO, &question, 1) != 1 || !tell({})))
      return 0;
  }
  return 1;
}

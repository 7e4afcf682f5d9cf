#include "workloads/stress/worker/interruptions.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "workloads/stress/worker/racing_thread.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

void on_signal(int) {
  const int saved = errno;
  if (scoreboard().signals.fetch_add(1, std::memory_order_relaxed) % 4 == 0) nap();
  errno = saved;
}

}  // namespace

void Interruptions::install_handler() {
  // Without SA_RESTART, so that the runtime's own system calls are cut short too.
  struct sigaction action{};
  action.sa_handler = on_signal;
  sigaction(SIGUSR1, &action, nullptr);
}

Interruptions::Interruptions(Duration interval) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGUSR1;
  event._sigev_un._tid = gettid();  // glibc 2.36 has no other name for it
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) cannot_go_on("no timer could be made");
  const itimerspec times{{0, interval.count()}, {0, interval.count()}};
  timer_settime(timer_, 0, &times, nullptr);
}

Interruptions::~Interruptions() { timer_delete(timer_); }

}  // namespace impel

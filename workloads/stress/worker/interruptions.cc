#include "workloads/stress/worker/interruptions.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "workloads/stress/worker/racing_thread.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

void on_signal(int /*number*/, siginfo_t* details, void* /*context*/) {
  const int saved = errno;
  const std::uint64_t count = scoreboard().signals.fetch_add(1, std::memory_order_relaxed);
  if (details->si_code == SI_TIMER && details->si_value.sival_ptr != nullptr) {
    (*static_cast<const std::function<void()>*>(details->si_value.sival_ptr))();
  } else if (count % 4 == 0) {
    nap();
  }
  errno = saved;
}

}  // namespace

void Interruptions::install_handler() {
  // Without SA_RESTART, so that the runtime's own system calls are cut short too.
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGUSR1, &action, nullptr);
}

Interruptions::Interruptions(Duration interval, const std::function<void()>& action) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGUSR1;
  if (action) event.sigev_value.sival_ptr = const_cast<std::function<void()>*>(&action);
  event._sigev_un._tid = gettid();  // glibc 2.36 has no other name for it
  if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) cannot_go_on("no timer could be made");
  const itimerspec times{{0, interval.count()}, {0, interval.count()}};
  timer_settime(timer_, 0, &times, nullptr);
}

Interruptions::~Interruptions() { timer_delete(timer_); }

}  // namespace impel

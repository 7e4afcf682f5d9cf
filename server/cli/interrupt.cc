#include "server/cli/interrupt.h"

#include <semaphore.h>

#include <csignal>
#include <thread>

namespace impel {
namespace {

// Blocking the signals and waiting for them would be simpler, but workers would inherit the block. So a
// handler posts this semaphore, which is one of the few things that a handler may safely do.
sem_t signalled;

std::stop_token watch_signals() {
  sem_init(&signalled, 0, 0);
  struct sigaction action{};
  action.sa_handler = [](int) { sem_post(&signalled); };
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // SIGHUP keeps its handler after the first delivery, because a closing terminal sends it twice. If it is
  // ignored, as under nohup, it stays ignored.
  action.sa_flags = SA_RESTART;
  if (struct sigaction before{}; sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);

  std::stop_source source;
  std::thread{[source] {
    while (sem_wait(&signalled) != 0) continue;
    source.request_stop();
  }}.detach();
  return source.get_token();
}

}  // namespace

std::stop_token stop_on_interrupt() {
  static const std::stop_token token = watch_signals();
  return token;
}

}  // namespace impel

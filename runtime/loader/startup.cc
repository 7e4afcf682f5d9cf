// What happens when the runtime starts, when the process forks, and when it ends.
#include <impel/options.h>
#include <pthread.h>

#include <cinttypes>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/fatal.h"
#include "base/futex.h"
#include "base/locks.h"
#include "base/monitor.h"
#include "base/shared_counts.h"
#include "base/started.h"
#include "base/thread_data.h"
#include "cache/miss_causes.h"
#include "cache/statistics.h"
#include "dispatch/hook.h"
#include "dispatch/lookup.h"
#include "introspection/protocols.h"
#include "loader/abi_loader.h"
#include "loader/options.h"
#include "objects/autorelease.h"
#include "rcu/reclaim.h"
#include "selectors/selectors.h"

namespace impel {

constinit std::atomic<uint32_t> has_started{0};

namespace {

constinit std::atomic<const void*> starting_thread{nullptr};

// A watched parent goes on counting in memory that the child shares, so this is read before the fork.
constinit impel_statistics statistics_at_fork{};

void before_fork() {
  lock_everything();
  if (sharing.file != nullptr) statistics_at_fork = own_statistics();
}

void in_forked_child() {
  if (sharing.file != nullptr) {
    const SavedErrno saved;
    restart_sharing_in_child(statistics_at_fork);
    continue_statistics_from(statistics_at_fork);
  }
  restart_hook_in_child();
  restart_reclamation_in_child();
  unlock_everything();
  abandon_other_threads_monitors();
}

void print_statistics() {
  const impel_statistics all = own_statistics();
  warn("policy %s, rcu %s: %" PRIu64 " misses, %" PRIu64 " growths, %" PRIu64 " flushes, %" PRIu64
       " evictions; %" PRIu64 " tables in %" PRIu64 " bytes; %" PRIu64 " retired",
       impel_get_option(IMPEL_OPTION_POLICY), impel_get_option(IMPEL_OPTION_RCU), all.misses, all.growths,
       all.flushes, all.evictions, all.live_tables, all.live_bytes, all.retired);
}

void start_every_part() {
  if (!is_in_use()) {
    fatal(
        "libimpel.so was called in a program for GCC's runtime, and a process can have only one ABI: do not "
        "preload it, or link it before -lobjc");
  }
  find_checker();
  start_sharing();
  continue_statistics_from({});
  if (sharing.file != nullptr && sharing.file->detail == shared::Detail::with_causes)
    MissHistory::start_keeping();
  start_selectors();
  start_dispatch();
  start_autorelease_pools();
  read_options_from_environment();
  join_sends_file();
  start_hook();
  register_protocol_classes();
  add_classes_of_abi();
  pthread_atfork(before_fork, unlock_everything, in_forked_child);
  if (const char* wanted = secure_getenv("IMPEL_STATISTICS");
      wanted != nullptr && std::strcmp(wanted, "1") == 0) {
    std::atexit(print_statistics);
  }
}

__attribute__((constructor)) void start_when_loaded() {
  if (is_in_use()) ensure_started();
}

}  // namespace

void start_runtime() noexcept {
  if (const void* first = nullptr; !starting_thread.compare_exchange_strong(first, this_thread())) {
    while (first != this_thread() && has_started.load() == 0) futex_wait(has_started, 0);
    return;
  }
  const SavedErrno saved;
  start_every_part();
  has_started.store(1);
  futex_wake(has_started, INT_MAX);
}

}  // namespace impel

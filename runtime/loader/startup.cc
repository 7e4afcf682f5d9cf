// What happens when the library is loaded, when the process forks, and when it ends.
#include <impel/options.h>
#include <impel/statistics.h>
#include <pthread.h>

#include <cinttypes>
#include <cstdlib>
#include <cstring>

#include "base/fatal.h"
#include "base/locks.h"
#include "base/monitor.h"
#include "base/pool.h"
#include "base/shared_counts.h"
#include "blocks/block_classes.h"
#include "cache/miss_causes.h"
#include "dispatch/lookup.h"
#include "introspection/protocols.h"
#include "loader/gcc_modules.h"
#include "loader/options.h"
#include "objects/autorelease.h"
#include "rcu/epoch.h"
#include "rcu/reclaim.h"
#include "rcu/rseq.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

void in_forked_child() {
  unlock_everything();
  restart_reclamation_in_child();
  abandon_other_threads_monitors();
  if (sharing.file != nullptr) {
    impel_statistics inherited;
    impel_get_statistics(&inherited, sizeof inherited);
    restart_sharing_in_child(inherited);
  }
}

void print_statistics() {
  impel_statistics all;
  impel_get_statistics(&all, sizeof all);
  warn("policy %s, rcu %s: %" PRIu64 " misses, %" PRIu64 " growths, %" PRIu64 " flushes, %" PRIu64
       " evictions; %" PRIu64 " tables in %" PRIu64 " bytes; %" PRIu64 " retired",
       impel_get_option(IMPEL_OPTION_POLICY), impel_get_option(IMPEL_OPTION_RCU), all.misses, all.growths,
       all.flushes, all.evictions, all.live_tables, all.live_bytes, all.retired);
}

// Runs before the constructors of every image that links this library.
__attribute__((constructor)) void start() {
  start_sharing();
  if (sharing.file != nullptr && sharing.file->detail == shared::Detail::with_causes)
    MissHistory::start_keeping();
  prepare_probes();
  start_pool();
  start_epochs();
  start_selectors();
  start_dispatch();
  start_autorelease_pools();
  read_options_from_environment();
  register_protocol_classes();
  register_block_classes();
  start_gcc_library();
  pthread_atfork(lock_everything, unlock_everything, in_forked_child);
  if (const char* wanted = secure_getenv("IMPEL_STATISTICS");
      wanted != nullptr && std::strcmp(wanted, "1") == 0) {
    std::atexit(print_statistics);
  }
}

}  // namespace
}  // namespace impel

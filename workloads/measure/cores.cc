#include "workloads/measure/cores.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <set>

#include "workloads/measure/system_files.h"

namespace impel {

std::vector<unsigned> usable_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const unsigned current = std::max(sched_getcpu(), 0);
  std::vector<unsigned> cores, siblings;
  std::set<std::string> physical;
  for (unsigned i = 0; i < CPU_SETSIZE; ++i) {
    const unsigned core = (current + i) % CPU_SETSIZE;
    if (!CPU_ISSET(core, &allowed)) continue;
    const auto group =
        field_of(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", core), "");
    (!group || physical.insert(*group).second ? cores : siblings).push_back(core);
  }
  cores.insert(cores.end(), siblings.begin(), siblings.end());
  return cores;
}

void run_only_on(std::span<const unsigned> cores, pid_t thread) {
  cpu_set_t chosen{};
  for (const unsigned core : cores) CPU_SET(core, &chosen);
  if (!cores.empty()) sched_setaffinity(thread, sizeof chosen, &chosen);
}

}  // namespace impel

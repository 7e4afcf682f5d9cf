#include "workloads/measure/short_turns.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>

#include "workloads/measure/cores.h"

namespace impel {
namespace {

constexpr std::chrono::nanoseconds kTurn = std::chrono::microseconds{700};

// The kernel's struct sched_attr, whose header cannot be included beside the C library's.
struct SchedulingAttributes {
  std::uint32_t size, policy;
  std::uint64_t flags;
  std::int32_t nice;
  std::uint32_t priority;
  std::uint64_t runtime, deadline, period;
};

}  // namespace

void ask_for_short_turns(pid_t process) {
  SchedulingAttributes attributes{};
  if (syscall(SYS_sched_getattr, process, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = kTurn.count();
  if (attributes.policy == SCHED_OTHER) syscall(SYS_sched_setattr, process, &attributes, 0);
}

std::jthread start_ending_turns(unsigned core) {
  return std::jthread{[core](const std::stop_token& stop) {
    run_only_on({&core, 1});
    while (!stop.stop_requested()) std::this_thread::sleep_for(kTurn);
  }};
}

}  // namespace impel

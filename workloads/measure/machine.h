#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <optional>
#include <string>

namespace impel {

// The machine that a run was on, and anything that disturbed the run.
struct Machine {
  std::string cpu;
  std::string architecture;
  std::string kernel;
  unsigned cores = 0;                       // that the worker may run on
  std::optional<double> cpu_limit;          // the control group's quota, in cores
  std::optional<double> throttled_seconds;  // how long that quota held the group back during the run
  std::string timer;
  double timer_floor_ns = 0;  // the median of timing nothing; part of every latency, and never subtracted
  double timer_step_ns = 0;   // the smallest difference that the timer shows
  bool threads_outnumber_cores = false;
};
BOOST_DESCRIBE_STRUCT(Machine, (),
                      (cpu, architecture, kernel, cores, cpu_limit, throttled_seconds, timer, timer_floor_ns,
                       timer_step_ns, threads_outnumber_cores))

// From a file in the form of /proc/cpuinfo.
[[nodiscard]] std::optional<std::string> processor_name(const std::string& cpuinfo);

// Everything but the timer and the threads, with the throttling counted since the control group began.
[[nodiscard]] Machine describe_machine();

// "AMD EPYC, x86_64, 2 cores". Timings are joined only between machines for which this is the same.
[[nodiscard]] std::string kind_of(const Machine& machine);

// What the machine has free, or the control group's limit if that is less.
[[nodiscard]] std::uint64_t available_memory_bytes();

}  // namespace impel

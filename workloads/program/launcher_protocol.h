// What passes between the impel program and impel-launcher, which runs a user's program once and measures it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workloads/input/json.h"

namespace impel::launcher {

using impel::from_json, impel::to_json;

inline constexpr char kProgram[] = "libexec/impel/impel-launcher";

// The launcher's descriptors. Its standard output and error are memory files, which the program inherits.
inline constexpr int kOrder = 3;  // an Order as CBOR, which unlike JSON holds arguments that are not UTF-8
// A pipe for one line of JSON, the Report. When its reader closes it or dies, the launcher ends all that it
// has started, and then itself.
inline constexpr int kReport = 4;
// The two ends of a pipe that all the launchers on one core share. Each launcher closes the write end when
// its program ends, so the read end hangs up when the last program has ended.
inline constexpr int kRunning = 5;
inline constexpr int kOthersRunning = 6;

// Of an output that is longer, only the length is kept.
inline constexpr std::int64_t kLongestKeptOutput = 64 << 20;

struct Order {
  std::vector<std::string> command;
  std::map<std::string, std::string> variables;
  std::optional<unsigned> core;  // to keep the program on, and then to keep busy while others run there
  bool samples_threads = false;
  bool traces = false;          // so as to measure the processes that nobody waits for
  bool awaits_children = true;  // otherwise the report comes as soon as the program itself has ended
  double hang_seconds = 0;      // these three are limits
  double longest_seconds = 0;
  std::uint64_t memory_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(Order, (),
                      (command, variables, core, samples_threads, traces, awaits_children, hang_seconds,
                       longest_seconds, memory_bytes))

BOOST_DEFINE_ENUM_CLASS(Trouble, none, cannot_start, hung, too_long, too_large)

struct Report {
  Trouble trouble = Trouble::none;
  std::string why_not_started;
  int status = 0;          // the program's own, from waitpid()
  double cpu_seconds = 0;  // of all its processes
  double wall_seconds = 0;
  std::uint64_t peak_bytes = 0;  // resident, of the largest process
  // How many threads wanted a core, on average. Unlike CPU time over wall time, it is hardly changed by what
  // else the machine does. Absent if the run was too short to tell.
  std::optional<double> runnable_threads;
  std::string left_running;   // the name of a process that idled on after the program, and was ended
  bool has_unwaited = false;  // unless the order traces, the figures may then lack some processes
};
BOOST_DESCRIBE_STRUCT(Report, (),
                      (trouble, why_not_started, status, cpu_seconds, wall_seconds, peak_bytes,
                       runnable_threads, left_running, has_unwaited))

}  // namespace impel::launcher

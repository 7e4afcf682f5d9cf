// What a worker is told, and how it answers.
//
// `impel-worker PARENT_PID` starts with these descriptors:
//   0  a pipe that carries nothing: when it closes, the worker cuts its run short
//   3  a file: the Job as one line of JSON, then the workload's content
//   4  a pipe for its answers, each a line of JSON with one key:
//        "sample"       any number of times, then one of
//        "result"
//        "description"  the only answer to a job without a workload
//        "refused"      a sentence about bad input
//        "crashed"      a sentence about what the system or the runtime refused to do
//        "hung"         a sentence about the thread that stopped making progress
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "workloads/run/runtimes.h"

namespace impel {

inline constexpr int kStopDescriptor = 0;
inline constexpr int kJobDescriptor = 3;
inline constexpr int kAnswerDescriptor = 4;

struct RuntimeOptions {
  std::string policy;
  std::string invalidation;
  std::string associations;
  std::string rcu;
};

struct Job {
  enum class Task { describe, scenario, trace };

  Task task = Task::describe;
  std::string runtime;
  std::vector<std::uint8_t> library;  // a path, which JSON could not hold as text if it is not UTF-8
  RuntimeOptions options;
  std::string workload;
  std::string digest;
  unsigned senders = 0;
  std::uint64_t seed = 0;
  std::int64_t duration_ns = 0;  // 0 for a run of a fixed length
  std::uint64_t passes = 0;
  bool counts_only = false;
  std::int64_t hang_timeout_ns = 0;
};

struct Description {
  RuntimeDescription runtime;
  RuntimeOptions in_force;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeOptions, policy, invalidation, associations, rcu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, task, runtime, library, options, workload, digest, senders, seed,
                                   duration_ns, passes, counts_only, hang_timeout_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, name, summary, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeDescription, family, version, rcu, policies, invalidations,
                                   association_tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, runtime, in_force)

// Names come from files and command lines, so they may not be UTF-8.
inline std::string to_line(const nlohmann::json& message) {
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace impel

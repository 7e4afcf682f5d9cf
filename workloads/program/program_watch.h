// All that `impel exec` or `impel profile` learns of one run of a program. docs/watching.md describes its
// JSON.
#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>

#include "workloads/program/counts.h"
#include "workloads/program/dispatch_sampler.h"
#include "workloads/program/sends.h"

namespace impel {

inline constexpr int kProgramFormat = 1;

struct ProgramReport {
  std::string program;                                // its file's name
  std::optional<std::vector<std::string>> arguments;  // only if asked for, since they may hold a password
  RuntimeOptions options;
  double elapsed_seconds = 0;
  std::optional<int> exit_code;  // once it has ended, it has one of these two
  std::optional<int> signal;
  ProgramCounts counts;
  std::optional<SampledCpu> cpu;
  std::optional<std::string> sampling_error;
  Origin origin;
  std::optional<SendTotals> totals;  // only a profiled program has these two
  std::optional<Histogram> lookup_latency;
};
BOOST_DESCRIBE_STRUCT(ProgramReport, (),
                      (program, arguments, options, elapsed_seconds, exit_code, signal, counts, cpu,
                       sampling_error, origin, totals, lookup_latency))

// If no process has loaded Impel, each key of `cache` is null.
void to_json(nlohmann::json& json, const ProgramReport& report);

// The totals at one moment, and the sizes in the processes that were running then.
struct ProgramMoment {
  double elapsed_seconds = 0;
  std::uint64_t misses = 0;
  std::uint64_t growths = 0;
  std::uint64_t attaches = 0;
  std::uint64_t swizzles = 0;
  std::uint64_t association_ops = 0;
  std::uint64_t bytes = 0;
  std::uint64_t retired_bytes = 0;
  std::optional<SampledCpu> cpu;
  std::uint64_t resident_bytes = 0;
  std::optional<SendTotals> totals;
};
BOOST_DESCRIBE_STRUCT(ProgramMoment, (),
                      (elapsed_seconds, misses, growths, attaches, swizzles, association_ops, bytes,
                       retired_bytes, cpu, resident_bytes, totals))

// The hottest messages of the last few moments.
struct RecentSends {
  double seconds = 0;
  std::uint64_t sends = 0;
  std::vector<ProfiledMessage> messages;  // without their callers
};
BOOST_DESCRIBE_STRUCT(RecentSends, (), (seconds, sends, messages))

// Any thread may call these.
class ProgramWatch {
 public:
  // Gives `program` the variables that make it count. Throws InputError.
  ProgramWatch(Launch& program, RuntimeOptions in_force, bool shows_arguments);

  // Makes it count its sends too.
  void add_profile(Launch& program, const Substitution& substitution);

  // Call these two before the program's exec, in the process that will report.
  void start();
  // If the kernel refuses, the reports say why.
  void start_sampling(pid_t program);
  void add_moment();
  void set_ending(int wait_status);

  [[nodiscard]] ProgramReport report();
  // The latest 300 moments.
  [[nodiscard]] std::deque<ProgramMoment> timeline();
  // These two need add_profile().
  [[nodiscard]] std::optional<RecentSends> recent_sends();
  [[nodiscard]] Profile profile(std::span<const ProcessState> still_running);

 private:
  struct SendsAtMoment {
    double elapsed_seconds;
    std::vector<std::uint64_t> by_message;
  };

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  SharedCounts counts_;
  std::optional<SharedSends> sends_;
  std::mutex mutex_;
  ProgramReport known_;  // the members that are not read afresh
  std::optional<DispatchSampler> sampler_;
  std::deque<ProgramMoment> timeline_;
  std::deque<SendsAtMoment> recent_;
};

}  // namespace impel

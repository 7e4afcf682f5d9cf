// One scenario's turn, in a process of its own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stop_token>
#include <string>

#include "workloads/input/duration.h"
#include "workloads/stress/memory_trend.h"

namespace impel {

// What all the turns of a stress run have in common.
struct StressSetting {
  std::filesystem::path worker;  // impel-stress
  std::filesystem::path library;
  // Added to the worker's environment. Impel's options change from round to round unless it sets them.
  std::map<std::string, std::string> variables;
  unsigned senders = 4;
  Duration hang_timeout = std::chrono::seconds{5};
  std::uint64_t memory_limit = std::uint64_t{2} << 30;  // resident bytes
};

struct Turn {
  enum class Verdict { passed, unsupported, failed, crashed, hung };

  std::size_t scenario = 0;  // in kStressScenarios
  std::uint64_t seed = 0;
  Duration allowed{};  // the last round may go beyond it, and there is always one round

  Verdict verdict = Verdict::passed;
  Duration ran{};  // without any time for which this process was stopped
  // What went wrong. For an unsupported scenario, `subject` says why it is.
  std::string subject, expected, seen;
  int signal = 0;
  std::string options;  // the runtime's, in the last round
  std::string emulation;
  std::uint64_t rounds = 0;
  std::uint64_t sends = 0;  // each one checked
  std::uint64_t signals = 0;
  std::map<std::string, std::uint64_t> steps;  // by role
  MemoryTrend heap, resident;

  [[nodiscard]] bool is_finding() const { return verdict >= Verdict::failed; }
};

// Takes a turn with its first three fields set, and returns it complete. Throws InputError if the library is
// not a runtime, and std::system_error if no process can be started.
[[nodiscard]] Turn take_turn(Turn turn, const StressSetting& setting, const std::stop_token& stop);

}  // namespace impel

// What the server knows of one entry in its queue: a run, or a whole comparison.
#pragma once

#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace impel {

inline constexpr int kRunRecordFormat = 1;

enum class RunState { queued, running, passed, failed, crashed, cancelled };
inline constexpr std::array<std::string_view, 6> kRunStateNames{"queued", "running", "passed",
                                                                "failed", "crashed", "cancelled"};

[[nodiscard]] constexpr std::string_view name_of(RunState state) {
  return kRunStateNames[static_cast<std::size_t>(state)];
}
// Throws std::runtime_error for any other name.
[[nodiscard]] RunState run_state_named(std::string_view name);

struct RunRecord {
  std::string id;
  std::uint64_t number = 0;  // counts up, in order of submission
  std::string kind;          // "run" or "comparison"
  RunState state = RunState::queued;
  std::string reason;  // why it did not pass
  std::string submitted_at;
  std::string started_at;
  std::string finished_at;
  nlohmann::json request;   // with the defaults filled in
  nlohmann::json headline;  // the few figures of the result that a list shows
  nlohmann::json result;

  [[nodiscard]] bool finished() const { return state != RunState::queued && state != RunState::running; }
};

// What is empty is left out. Reading throws for a missing key or a later format.
void to_json(nlohmann::json& json, const RunRecord& record);
void from_json(const nlohmann::json& json, RunRecord& record);

}  // namespace impel

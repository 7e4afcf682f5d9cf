#include "workloads/stress/stress.h"

#include <algorithm>

namespace impel {
namespace {

using namespace std::chrono_literals;

// Long enough to show a slow leak. A longer run makes more laps, with fresh processes and seeds.
constexpr Duration kLongestTurn = 60s;
// Less than this for each scenario is not worth another lap.
constexpr Duration kShortestLaterTurn = 250ms;

}  // namespace

std::vector<Turn> run_stress(const StressRequest& request, const std::function<void(const Turn&)>& on_turn,
                             const std::stop_token& stop) {
  std::vector<Turn> turns;
  Duration left = request.duration;
  std::vector<std::size_t> lap = request.scenarios;
  do {
    std::vector<std::size_t> next_lap;
    for (std::size_t i = 0; i < lap.size() && !stop.stop_requested(); ++i) {
      const auto share = std::chrono::ceil<std::chrono::milliseconds>(left / std::int64_t(lap.size() - i));
      const Turn planned{.scenario = lap[i],
                         .seed = request.seed + turns.size(),
                         .allowed = std::clamp<Duration>(share, 1ms, kLongestTurn)};
      const Turn& turn = turns.emplace_back(take_turn(planned, request.setting, stop));
      // The time spent waiting for the hang timeout is not charged to the other scenarios.
      left -= turn.verdict == Turn::Verdict::hung ? turn.ran - request.setting.hang_timeout : turn.ran;
      if (turn.verdict == Turn::Verdict::passed) next_lap.push_back(lap[i]);
      on_turn(turn);
    }
    lap = std::move(next_lap);
  } while (!lap.empty() && left >= kShortestLaterTurn * std::ssize(lap));
  return turns;
}

}  // namespace impel

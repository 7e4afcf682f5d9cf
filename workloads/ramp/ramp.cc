#include "workloads/ramp/ramp.h"

#include "workloads/base/input_error.h"
#include "workloads/input/json.h"

namespace impel {
namespace {

// Senders keep up while each has this much of the throughput that one has alone.
constexpr double kLeastScaling = 0.75;
constexpr double kFarBehind = 0.9;

void judge_scaling(RampRow& row) {
  if (row.steps.empty()) return;
  const double alone = row.steps.front().sends_per_second.value_or(0) / row.steps.front().offered;
  for (RampStep& step : row.steps) {
    step.achieved = alone > 0 ? step.sends_per_second.value_or(0) / alone : 0;
    step.kept_up = step.achieved >= kLeastScaling * step.offered;
  }
}

RampLimit limit_of(const RampRow& row, const Ramp& ramp) {
  const RampStep* step = row.limiting_step();
  if (step == nullptr) return RampLimit::not_reached;
  if (step->kept_up) return RampLimit::threshold;
  if (step->threads_outnumber_cores || ramp.other_load > kMostOtherLoad) return RampLimit::machine;
  const RampStep& highest = row.steps.back();
  if (highest.runtime_share.value_or(1) >= 0.5) return RampLimit::runtime;
  // A role that is far behind never rests, so the rest of its time is ours. Otherwise it may have been
  // stalled.
  return highest.achieved < kFarBehind * highest.offered ? RampLimit::harness : RampLimit::machine;
}

}  // namespace

const RampStep* RampRow::best_step() const {
  const auto best =
      std::find_if(steps.rbegin(), steps.rend(), [](const RampStep& step) { return step.passed(); });
  return best == steps.rend() ? nullptr : &*best;
}

const RampStep* RampRow::limiting_step() const {
  const std::size_t index = best_step() ? best_step() - steps.data() + 1 : 0;
  return index < steps.size() ? &steps[index] : nullptr;
}

void judge_steps(Ramp& ramp) {
  for (RampRow& row : ramp.rows) {
    if (ramp.role == kThreadsRole) judge_scaling(row);
    row.sustained.reset();
    if (row.violations > 0) row.limit = RampLimit::wrong_answers;
    if (!row.takes_part() || row.steps.empty()) continue;
    row.sustained = row.best_step() ? row.best_step()->offered : 0;
    row.limit = limit_of(row, ramp);
  }
}

void to_json(Json& json, const Ramp& ramp) {
  json = {{"kind", "ramp"}, {"format", kRampFormat}, {"passed", ramp.passed()}};
  write_members(json, ramp);
}

void from_json(const Json& json, Ramp& ramp) {
  check_format(json, "ramp", kRampFormat);
  read_members(json, ramp);
  if (ramp.rows.empty()) throw InputError{"the ramp has no rows"};
}

}  // namespace impel

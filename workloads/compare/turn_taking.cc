#include "workloads/compare/turn_taking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "workloads/measure/cores.h"
#include "workloads/measure/machine.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using Purpose = TurnOrder::Purpose;

// The shorter a turn, the less the machine's speed changes between one worker's turn and the next worker's.
constexpr Duration kShortTurn = 1ms;
// Long enough for rarely used cache lines to come back, and for several threads to meet as they do in a run.
constexpr Duration kLongTurn = 10ms;
constexpr Duration kPacedTurn = 20ms;
constexpr double kLeadIn = 0.25;
constexpr std::uint64_t kRoundsOnACore = 6;
// A turn goes through the messages several times, so that a workload that fills the processor's caches is
// timed with them full.
constexpr std::uint64_t kLeastSendsAMessage = 8;
constexpr std::uint64_t kShortestTurnInSends = 1 << 14;
// Enough sends for a rough estimate of the time per send.
constexpr std::uint64_t kTrialSends = 1 << 16;
constexpr std::uint64_t kColdTurnInSends = 1 << 19;
// Even the shortest stage samples this many sends, which is 32 stretches of the workload.
constexpr double kSmallestSample = 1 << 19;
// The slowest worker may take up to this many times a stage's length. Beyond that, the stage is cut for all.
constexpr double kMostOvertime = 5;
// Threads that outnumber the cores take long to start each turn. A ramp's step is then cut, to keep its
// budget.
constexpr double kMostStretchUnderLoad = 1.25;
// The usual period of a control group's CPU quota.
constexpr Duration kQuotaPeriod = 100ms;

std::uint64_t warm_up_sends(const WorkShape& shape) {
  return std::max({shape.cycle, kLeastSendsAMessage * shape.messages, kShortestTurnInSends});
}

}  // namespace

TurnTaking::TurnTaking(Duration duration, bool one_body, std::uint64_t seed, std::stop_token stop)
    : duration_{duration},
      one_body_{one_body},
      stop_{std::move(stop)},
      random_{seed},
      usable_cores_{usable_cores()} {}

TurnTaking::~TurnTaking() { run_only_on(usable_cores_); }

void TurnTaking::add(RunRequest request, bool harness_only, std::optional<OfferedLoad> load) {
  offers_load_ |= load.has_value();
  request.turns = {schedule_offset_, harness_only, one_body_, std::move(load)};
  workers_.push_back({std::make_unique<WorkerProcess>(request, stop_), harness_only});
}

const WorkShape& TurnTaking::shape_of(std::size_t index) {
  if (!workers_[index].shape) workers_[index].shape = await(index, "ready").get<WorkShape>();
  return *workers_[index].shape;
}

std::vector<TurnTaking::Figures> TurnTaking::run() {
  bool only_sends = true;
  for (std::size_t i = 0; i < workers_.size(); ++i) only_sends &= shape_of(i).only_sends;
  if (duration_ == 0s) {
    replay_from_cold();
  } else if (only_sends) {
    take_turns_by_sends();
  } else {
    take_turns_by_time();
  }
  for (const Worker& worker : workers_) worker.process->tell(TurnOrder{});
  std::vector<Figures> all;
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    const TurnTotals totals = await(i, "totals");
    RunOutcome outcome = workers_[i].process->finish();
    if (!outcome.result || outcome.state == RunOutcome::State::cancelled) throw WorkerLost{i, outcome};
    all.push_back({std::move(*outcome.result), totals});
  }
  return all;
}

// Chooses as many cores as any one worker has threads. This thread moves to them too, so that handing over a
// turn does not have to wake another core.
void TurnTaking::choose_cores() {
  unsigned threads = 1;
  for (const Worker& worker : workers_) threads = std::max(threads, worker.shape->threads);
  cores_ = usable_cores();
  cores_.resize(std::min<std::size_t>(threads, cores_.size()));
  run_only_on(cores_);

  // Under a CPU quota the kernel would throttle one worker for most of a period. Pausing after each turn
  // keeps us under the quota.
  static const std::optional<double> limit = describe_machine().cpu_limit;
  if (!limit || *limit >= static_cast<double>(cores_.size())) return;
  rest_share_ = 1.1 * static_cast<double>(cores_.size()) / *limit - 1;
  std::this_thread::sleep_for(kQuotaPeriod);
}

// A ratio depends on what else the host runs on the core's other hardware thread, which changes about once a
// second. A block that visits two cores averages over both, so blocks differ less.
void TurnTaking::change_core() {
  if (cores_.size() > 1 || usable_cores_.size() == 1) return;
  cores_[0] = usable_cores_[cores_[0] == usable_cores_[0] ? 1 : 0];
  run_only_on(cores_);
}

void TurnTaking::replay_from_cold() {
  choose_cores();
  while (!workers_.front().total.finished) take_round({Purpose::everything, kColdTurnInSends});
}

// In a round, every worker makes the very same sends.
void TurnTaking::take_turns_by_sends() {
  // The warm-up starts at the beginning of the cycle, since the order of first sends decides a cache's
  // layout.
  const WorkShape& shape = shape_of(0);
  warm_up_at_once({.sends = 1, .skip = shape.cycle});
  const std::uint64_t trial = std::max(kLeastSendsAMessage * shape.messages, kTrialSends);
  warm_up_at_once({.sends = trial});
  seconds_a_send_ = seconds_taken() / static_cast<double>(trial);
  choose_cores();
  const bool one_thread =
      std::ranges::all_of(workers_, [](const Worker& each) { return each.shape->threads == 1; });
  // If the jumps vary, the compared cost comes from separate one-body workers. This stage then serves only
  // the thresholds, and can be shorter.
  take_stage_by_sends(Purpose::cost, one_thread ? kShortTurn : kLongTurn,
                      shape.jumps_vary ? duration_ / 8 : duration_);
  if (!one_body_) take_stage_by_sends(Purpose::latency, kLongTurn, kLongTurn);
}

// Warms up all the workers in parallel. The harness worker has no caches to fill, so its warm-up is minimal.
void TurnTaking::warm_up_at_once(TurnOrder order) {
  order.purpose = Purpose::warm_up;
  for (const Worker& worker : workers_)
    worker.process->tell(worker.harness_only ? TurnOrder{order.purpose, kShortestTurnInSends} : order);
  for (std::size_t i = 0; i < workers_.size(); ++i) workers_[i].total = await(i, "turn");
}

// A stage repeats the workload's whole cycle as often as fits in `total`, starting at a random position. If
// even one cycle is too long, the stage samples it, in stretches that are spread evenly over the cycle.
void TurnTaking::take_stage_by_sends(Purpose purpose, Duration turn, Duration total) {
  const WorkShape& shape = shape_of(0);
  const auto cycle = static_cast<double>(shape.cycle);
  const auto sends_in = [&](Duration time) {
    return std::max({to_seconds(time) / std::max(seconds_a_send_, 1e-10),
                     static_cast<double>(kLeastSendsAMessage * shape.messages),
                     static_cast<double>(kShortestTurnInSends)});
  };
  for (Worker& worker : workers_) worker.total = {};
  TurnOrder order{.purpose = purpose, .skip = random_() % shape.cycle, .lead_in = kLeadIn};
  double made = 0, sends = 0;
  do {
    sends = std::max(sends_in(turn), std::min(cycle, std::max(sends_in(total), kSmallestSample)));
    const double rounds = std::round(sends / sends_in(turn));
    order.sends = static_cast<std::uint64_t>(sends / rounds);
    order.gap = std::max(0.0, cycle / sends - 1);
    for (double round = 0; round < rounds; ++round, order.skip = 0) {
      if (purpose == Purpose::cost && ++rounds_ % kRoundsOnACore == 0) change_core();
      take_round(order);
    }
    made += sends;
    seconds_a_send_ = seconds_taken() / made;
  } while (seconds_taken() + seconds_a_send_ * sends < to_seconds(total));
}

// With several roles, each worker does what it can in the same time.
void TurnTaking::take_turns_by_time() {
  const WorkShape& shape = shape_of(0);
  const Duration turn = std::min(duration_, shape.paces_sends ? kPacedTurn : kLongTurn);
  choose_cores();
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    do take_turn(i, {.purpose = Purpose::warm_up, .length = turn});
    while (shape.sends_freely && workers_[i].total.operations < warm_up_sends(shape));
  }
  const auto deadline =
      std::chrono::steady_clock::now() + kMostStretchUnderLoad * duration_ * workers_.size();
  for (Duration done{}; done < duration_; done += turn) {
    take_round({.purpose = Purpose::everything, .length = turn, .lead_in = kLeadIn / 2});
    if (offers_load_ && std::chrono::steady_clock::now() > deadline) break;
  }
  if (!one_body_) take_round({.purpose = Purpose::slow_roles, .length = kShortTurn});
}

void TurnTaking::take_round(const TurnOrder& order) {
  std::vector<std::size_t> indexes(workers_.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  std::ranges::shuffle(indexes, random_);
  for (const std::size_t index : indexes) {
    if (!workers_[index].harness_only || order.purpose != Purpose::latency) take_turn(index, order);
  }
}

void TurnTaking::take_turn(std::size_t index, TurnOrder order) {
  order.cores = cores_;
  // The harness gets no verdict, so it needs less time.
  if (workers_[index].harness_only) order.length /= 4;
  workers_[index].process->tell(order);
  const TurnReport turn = await(index, "turn");
  TurnReport& total = workers_[index].total;
  total = {total.seconds + turn.seconds, total.operations + turn.operations, turn.finished};
  if (rest_share_ > 0)
    std::this_thread::sleep_for(
        std::chrono::duration<double>{rest_share_ * std::min(turn.seconds, to_seconds(kQuotaPeriod))});
}

Json TurnTaking::await(std::size_t index, std::string_view kind) {
  if (auto answer = workers_[index].process->await(kind)) return std::move(*answer);
  throw WorkerLost{index, workers_[index].process->finish()};
}

double TurnTaking::seconds_taken() const {
  double fastest = INFINITY, slowest = 0;
  for (const Worker& worker : workers_) {
    if (worker.harness_only) continue;
    fastest = std::min(fastest, worker.total.seconds);
    slowest = std::max(slowest, worker.total.seconds);
  }
  return std::max(fastest, slowest / kMostOvertime);
}

}  // namespace impel

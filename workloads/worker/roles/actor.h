#pragma once

#include <memory>
#include <vector>

#include "workloads/plan/random.h"
#include "workloads/worker/stage.h"

namespace impel {

// One thread's part in a run. It is made before any class exists, and touches the runtime only from
// prepare().
class Actor {
 public:
  Actor(Stage& stage, std::initializer_list<Instrument> instruments) : meter{instruments}, stage_{stage} {}
  virtual ~Actor() = default;

  // Called on the thread that sets the run up, one actor after another.
  virtual void prepare() {}
  // Does one operation; a sender without a rate, one batch. `due` is when a rate meant it to start, or 0.
  virtual void step(Ticks due) = 0;
  [[nodiscard]] virtual bool is_finished() const { return false; }

  Meter meter;

 protected:
  void record(Instrument instrument, Ticks start, Ticks end, double operations = 1) {
    if (stage_.timing.load(std::memory_order_relaxed))
      meter.record(instrument, stage_.timer.between(start, end, operations));
  }

  void timed(Instrument instrument, std::invocable auto operation) {
    const Ticks start = read_ticks();
    operation();
    record(instrument, start, read_ticks());
  }

  void expect(bool holds, const char* fault) {
    if (!holds) stage_.report_violation(meter, [&] { return fault; });
  }

  Stage& stage_;
};

using Actors = std::vector<std::unique_ptr<Actor>>;

// What the actors of one group are made from.
struct Casting {
  Stage& stage;
  const ThreadGroup& group;
  std::size_t group_index;
  std::uint64_t seed;

  [[nodiscard]] Random random_for(unsigned thread) const { return {seed, (group_index + 1) << 32 | thread}; }
};

[[nodiscard]] Actors cast_method_changers(const Casting& casting);
[[nodiscard]] Actors cast_associators(const Casting& casting);
[[nodiscard]] Actors cast_subclassers(const Casting& casting);
[[nodiscard]] Actors cast_renewers(const Casting& casting);
[[nodiscard]] Actors cast_weak_referrers(const Casting& casting);
[[nodiscard]] Actors cast_synchronizers(const Casting& casting);

}  // namespace impel

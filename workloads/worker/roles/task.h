#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "workloads/plan/random.h"
#include "workloads/worker/run_context.h"

namespace impel {

// One thread's work in a run. It is made before any class exists, and touches the runtime only from
// prepare().
class Task {
 public:
  Task(RunContext& context, std::initializer_list<Instrument> instruments)
      : meter{instruments}, context_{context} {}
  virtual ~Task() = default;

  // Called on the thread that sets the run up, one task after another.
  virtual void prepare() {}
  // Does one operation, or one batch for an unpaced sender. `due` is its scheduled start, or 0 if there is no
  // rate.
  virtual void step(Ticks due) = 0;
  [[nodiscard]] virtual bool is_finished() const { return false; }

  // Records how well a paced task has kept its rate. Call it whenever its thread stops. `periods` is the time
  // elapsed on its schedule, in steps. The last step that fell due does not count as missed.
  void note_pace(double periods, std::uint64_t steps) {
    const auto steps_due = static_cast<std::uint64_t>(std::clamp(periods - 1, 0.0, 1e14));
    operations_due = steps_due * operations_per_step;
    operations_done = std::min(steps, steps_due) * operations_per_step;
  }

  Meter meter;
  std::uint64_t operations_due = 0, operations_done = 0;
  std::uint64_t operations_per_step = 1;  // of a task with a rate

 protected:
  void record(Instrument instrument, Ticks start, Ticks end, double operations = 1) {
    if (context_.timing.load(std::memory_order_relaxed))
      meter.record(instrument, context_.timer.between(start, end, operations));
  }

  void timed(Instrument instrument, std::invocable auto operation) {
    const Ticks start = read_ticks();
    operation();
    record(instrument, start, read_ticks());
  }

  void expect(bool holds, const char* fault) {
    if (!holds) context_.report_violation(meter, [&] { return fault; });
  }

  RunContext& context_;
};

using Tasks = std::vector<std::unique_ptr<Task>>;

// What the tasks of one group are made from.
struct GroupSetup {
  RunContext& context;
  const ThreadGroup& group;
  std::size_t group_index;
  std::uint64_t seed;

  [[nodiscard]] Random random_for(unsigned thread) const { return {seed, (group_index + 1) << 32 | thread}; }
};

[[nodiscard]] Tasks make_method_changers(const GroupSetup& setup);
[[nodiscard]] Tasks make_associators(const GroupSetup& setup);
[[nodiscard]] Tasks make_subclassers(const GroupSetup& setup);
[[nodiscard]] Tasks make_renewers(const GroupSetup& setup);
[[nodiscard]] Tasks make_weak_referrers(const GroupSetup& setup);
[[nodiscard]] Tasks make_synchronizers(const GroupSetup& setup);

}  // namespace impel

// A turn is a series of rounds. Each makes fresh classes, objects and threads, lets them race for some tens
// of milliseconds, and takes everything down again, so that whatever is left over is a leak.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/stress/worker/racing_thread.h"
#include "workloads/stress/worker/stressed_runtime.h"

namespace impel {

// Set up, run and destroyed by one thread.
class Round {
 public:
  Round(std::uint64_t seed, unsigned number);
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round();

  // A name that no other round's class has. Its length depends on `role` alone.
  [[nodiscard]] std::string class_name(std::string_view role) const;
  // Disposed of at the end of the round, subclasses first.
  Class create_class(std::string_view role, Class superclass, const std::vector<MethodDefinition>& methods);

  // An object that lives until the threads have ended. The last made is destroyed first.
  template <typename T, typename... Arguments>
  T& make(Arguments&&... arguments) {
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    at_end([made] {});
    return *made;
  }
  void at_end(std::function<void()> action) { endings_.push_back(std::move(action)); }

  void add_threads(std::string_view role, unsigned count, const std::function<void(RacingThread&)>& work);
  void run();

  Random random;
  const unsigned number;  // from 0
  Duration signal_interval{};
  std::function<void()> when_interrupted;  // runs in the signal handler
  bool disposes_of_classes = stressed_runtime().can_dispose_of_classes();
  bool loads_images = false;  // which cannot be unloaded, so memory cannot be level
  bool is_last = false;       // for a scenario that has used up something that the process cannot get back

 private:
  struct ThreadPlan {
    Scoreboard::Role* role;
    std::function<void(RacingThread&)> work;
    std::uint64_t seed;
  };

  std::vector<Class> classes_;
  std::vector<std::function<void()>> endings_;
  std::vector<ThreadPlan> thread_plans_;
};

}  // namespace impel

#include "workloads/worker/generations.h"

namespace impel {

std::shared_ptr<Generation> Generations::current() const {
  const std::scoped_lock lock{mutex_};
  return current_;
}

bool Generations::renew(std::uint64_t number, Meter& meter) {
  const std::unique_lock building{building_, std::try_to_lock};
  if (!building || number != number_.load(std::memory_order_relaxed)) return false;
  // Outlives the lock below: if it is the last pointer to the old generation, its deleter takes that lock.
  std::shared_ptr<Generation> other{new Generation{materials_, number + 1, meter},
                                    [this](Generation* abandoned) {
                                      const std::scoped_lock lock{mutex_};
                                      abandoned_.emplace_back(abandoned);
                                    }};
  const std::scoped_lock lock{mutex_};
  current_.swap(other);
  number_.store(number + 1, std::memory_order_relaxed);
  return true;
}

void Generations::dispose_of_abandoned(Meter& meter) {
  std::vector<std::unique_ptr<Generation>> abandoned;
  {
    const std::scoped_lock lock{mutex_};
    abandoned.swap(abandoned_);
  }
  for (const auto& generation : abandoned) generation->dispose(meter);
}

}  // namespace impel

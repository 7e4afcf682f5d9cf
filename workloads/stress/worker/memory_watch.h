#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace impel {

// Checks that memory is level from round to round.
class MemoryWatch {
 public:
  MemoryWatch();

  // When all that a round made is gone.
  void after_round();
  void after_last_round() const;

 private:
  std::vector<std::uint64_t> heap_, resident_;
  std::chrono::steady_clock::time_point last_reading_;
  std::uint64_t tables_at_first_;
};

}  // namespace impel

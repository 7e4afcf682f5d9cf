#include "workloads/model/origin.h"

#include <fmt/chrono.h>

namespace impel {

Origin Origin::now() { return {timestamp(), IMPEL_VERSION}; }

std::string timestamp(std::chrono::system_clock::time_point time) {
  const auto milliseconds = time.time_since_epoch() / std::chrono::milliseconds{1} % 1000;
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(time)),
                     milliseconds);
}

}  // namespace impel

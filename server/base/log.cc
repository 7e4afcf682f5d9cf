#include "server/base/log.h"

#include <fmt/chrono.h>

#include <cstdio>

#include "server/base/text.h"

namespace impel {

std::string timestamp() {
  using std::chrono::system_clock;
  const auto now = system_clock::now();
  const auto milliseconds = now.time_since_epoch() / std::chrono::milliseconds{1} % 1000;
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(system_clock::to_time_t(now)), milliseconds);
}

void log_line(std::string_view message) {
  std::fputs(fmt::format("{} {}\n", timestamp(), printable(message)).c_str(), stderr);
}

}  // namespace impel

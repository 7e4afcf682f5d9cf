#include "server/base/log.h"

#include <fmt/chrono.h>

#include <cstdio>

#include "server/base/text.h"
#include "workloads/model/origin.h"

namespace impel {

void log_line(std::string_view message) {
  std::fputs(fmt::format("{} {}\n", timestamp(), printable(message)).c_str(), stderr);
}

}  // namespace impel

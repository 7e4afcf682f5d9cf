#include "server/base/log.h"

#include <fmt/chrono.h>

#include <cstdio>

#include "server/base/text.h"
#include "workloads/model/origin.h"

namespace impel {

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void log_line(std::string_view message) { say(fmt::format("{} {}\n", timestamp(), printable(message))); }

}  // namespace impel

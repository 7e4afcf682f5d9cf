#include "server/cli/limit_options.h"

#include <fmt/format.h>

#include <climits>

#include "server/base/units.h"

namespace impel {

std::uint64_t positive(const char* flag, std::uint64_t value) {
  if (value == 0) throw InputError(fmt::format("{} must be more than 0", flag));
  return value;
}

Duration positive_duration(const char* flag, const std::string& text) {
  return Duration{positive(flag, parse_flag(flag, text, parse_duration).count())};
}

void LimitOptions::add_to(std::vector<Option>& options) {
  const Limits usual;
  const auto help = [](const char* text, const auto& value) {
    return fmt::format("{} (default {})", text, value);
  };
  options.insert(
      options.end(),
      {
          {"--max-classes", "N", help("Most classes in a run", usual.classes), &classes_},
          {"--max-threads", "N", help("Most threads in a run, of all roles", usual.threads), &threads_},
          {"--max-duration", "TIME", help("Longest run", format_duration(usual.duration)), &duration_},
          {"--max-worker-memory", "SIZE",
           help("A worker that holds more is ended", format_bytes(usual.worker_memory_bytes)), &memory_},
          {"--hang-timeout", "TIME",
           help("A worker that makes no progress for this long is ended",
                format_duration(usual.hang_timeout)),
           &hang_timeout_},
      });
}

Limits LimitOptions::limits() const {
  Limits limits;
  if (classes_) limits.classes = positive("--max-classes", *classes_);
  if (threads_) limits.threads = std::min<std::uint64_t>(positive("--max-threads", *threads_), UINT_MAX);
  if (duration_) limits.duration = positive_duration("--max-duration", *duration_);
  if (memory_) limits.worker_memory_bytes = parse_flag("--max-worker-memory", *memory_, parse_bytes);
  if (hang_timeout_) limits.hang_timeout = positive_duration("--hang-timeout", *hang_timeout_);
  return limits;
}

}  // namespace impel

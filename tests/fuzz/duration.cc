#include "workloads/input/duration.h"

#include "tests/fuzz/fuzz.h"

void impel::fuzz(std::string_view input) {
  const Duration duration = parse_duration(input);
  require(duration >= Duration{}, "a duration is not negative");
  require(parse_duration(format_duration(duration)) == duration, "a duration reads back as it was written");
}

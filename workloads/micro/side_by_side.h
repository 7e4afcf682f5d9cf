// Running the benchmarks for several runtimes, interleaved, with a fresh process for every value.
#pragma once

#include <string>
#include <vector>

namespace impel::micro {

// Every benchmark reports its figure as one of these counters.
inline constexpr const char* kSecondsCounter = "per_op";
inline constexpr const char* kBytesCounter = "bytes";

struct SideBySide {
  std::vector<std::string> runtimes;  // ratios are to the first that has the benchmark
  unsigned rounds = 7;
  std::vector<std::string> benchmark_flags;
  bool json = false;
};

// Prints a row as soon as it is measured. False if a benchmark reported an error. Throws InputError.
[[nodiscard]] bool run_side_by_side(const SideBySide& request);

}  // namespace impel::micro

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/cli/command.h"
#include "workloads/input/input_error.h"
#include "workloads/run/run_request.h"

namespace impel {

// `parse(text)`, with the flag's name put before any complaint.
template <typename Parse>
auto parse_flag(const char* flag, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(std::string{flag} + ": " + error.what());
  }
}

// These two throw InputError for zero.
[[nodiscard]] std::uint64_t positive(const char* flag, std::uint64_t value);
[[nodiscard]] Duration positive_duration(const char* flag, const std::string& text);

// The flags that bound a run.
class LimitOptions {
 public:
  void add_to(std::vector<Option>& options);

  [[nodiscard]] bool any_given() const {
    return classes_ || threads_ || duration_ || memory_ || hang_timeout_;
  }
  // Throws InputError.
  [[nodiscard]] Limits limits() const;

 private:
  std::optional<std::uint64_t> classes_, threads_;
  std::optional<std::string> duration_, memory_, hang_timeout_;
};

}  // namespace impel

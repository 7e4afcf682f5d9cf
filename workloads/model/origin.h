#pragma once

#include <boost/describe/class.hpp>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace impel {

// When a result was measured, and of what. Those that version 0.1.0 wrote have none of this.
struct Origin {
  static constexpr bool kInlineKeys = true;

  std::optional<std::string> date;
  std::optional<std::string> version;  // of the impel program
  std::optional<std::string> commit;   // of the user's project
  std::optional<std::string> commit_date;
  std::optional<std::string> label;
  std::optional<std::uint64_t> commit_depth;  // how many commits lead up to it; a shallow clone cannot tell
  std::optional<std::string> commit_error;    // why git could not read the checkout

  // With today's date and this version.
  [[nodiscard]] static Origin now();
};
BOOST_DESCRIBE_STRUCT(Origin, (), (date, version, commit, commit_date, label, commit_depth, commit_error))

// In UTC, to the millisecond, so that the order of the texts is that of the times.
[[nodiscard]] std::string timestamp(
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

}  // namespace impel

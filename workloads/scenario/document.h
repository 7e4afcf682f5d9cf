#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace impel {

inline constexpr std::size_t kLargestScenarioFile = 64 << 10;

// A scenario's keys and values, whichever notation they came in.
struct Document {
  std::string origin;
  const nlohmann::json* root = nullptr;
  std::map<const nlohmann::json*, unsigned> lines;  // where known
};

// Reads TOML, or a JSON object, into `storage`. Throws InputError.
[[nodiscard]] Document parse_document(std::string_view text, std::string origin, nlohmann::json& storage);

}  // namespace impel

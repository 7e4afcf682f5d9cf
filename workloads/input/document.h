// Turning the JSON or TOML that a user wrote into keys and values. Every function throws InputError.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "workloads/input/json.h"

namespace impel {

struct Document {
  std::string origin;  // its name in messages; empty for the body of a request
  std::shared_ptr<const Json> root;
  std::map<const Json*, unsigned> lines;  // of a TOML file's values
};

// Refuses a key that is given twice, and nesting deeper than `most_depth`, before it builds anything. A file
// may have comments.
[[nodiscard]] Document parse_json(std::string_view text, std::string origin,
                                  std::size_t most_depth = SIZE_MAX);
[[nodiscard]] Document parse_toml_or_json(std::string_view text, std::string origin);

}  // namespace impel

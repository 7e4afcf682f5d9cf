// Reading a request's JSON strictly. Everything here throws InputError.
#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/input/duration.h"

namespace impel {

// Refuses a key given twice, and nesting deeper than `most_depth`, before it builds anything.
[[nodiscard]] nlohmann::json parse_json_body(std::string_view body, std::size_t most_depth);

// An object with no keys but the known ones. A null counts as absent.
class BodyFields {
 public:
  BodyFields(const nlohmann::json& object, std::string_view what, const std::vector<std::string>& known);

  [[nodiscard]] const nlohmann::json* find(const char* key) const;
  [[nodiscard]] std::optional<std::string> text(const char* key) const;
  [[nodiscard]] std::optional<Duration> duration(const char* key) const;
  // Empty if it is absent.
  [[nodiscard]] nlohmann::json list(const char* key, std::size_t longest) const;

  template <typename Whole>
  [[nodiscard]] std::optional<Whole> whole(const char* key) const {
    return whole_up_to(key, std::numeric_limits<Whole>::max());
  }

  [[noreturn]] void reject(const char* key, std::string_view expected) const;

 private:
  [[nodiscard]] std::optional<std::uint64_t> whole_up_to(const char* key, std::uint64_t most) const;

  const nlohmann::json& object_;
};

}  // namespace impel

// An empty std::optional is null in JSON.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace impel {

template <typename T>
nlohmann::json or_null(const std::optional<T>& value) {
  return value ? nlohmann::json(*value) : nlohmann::json{};
}

template <typename T>
void get_optional(const nlohmann::json& json, std::optional<T>& value) {
  value = json.is_null() ? std::nullopt : std::optional{json.get<T>()};
}

}  // namespace impel

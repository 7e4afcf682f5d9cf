#pragma once
#include <stdexcept>
#include <string>
#include <vector>
namespace impel {
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};
inline std::string unknown_name(std::string_view kind, std::string_view name,
                                const std::vector<std::string>&) {
  return "unknown " + std::string(kind) + " " + std::string(name);
}
}  // namespace impel

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace impel {

inline constexpr std::uint16_t kDefaultPort = 8477;

struct Address {
  std::string host;  // a name or a number, without brackets
  std::uint16_t port = 0;

  // Reads "host:port", "[::1]:port" or a host alone.
  [[nodiscard]] static std::optional<Address> parse(std::string_view text, std::uint16_t default_port);

  // By spelling alone: what a name resolves to is in the hands of whoever owns the name.
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string to_string() const;
};

}  // namespace impel

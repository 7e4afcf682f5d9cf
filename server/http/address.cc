#include "server/http/address.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>

#include "workloads/input/spelling.h"

namespace impel {

std::optional<Address> Address::parse(std::string_view text, std::uint16_t default_port) {
  Address address{.port = default_port};
  if (auto colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
    auto [stop, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
    if (error != std::errc{} || stop != text.end()) return std::nullopt;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  address.host = folded(bracketed ? text.substr(1, text.size() - 2) : text);
  const char* letters = bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-_";
  if (address.host.empty() || address.host.find_first_not_of(letters) != text.npos) return std::nullopt;
  return address;
}

bool Address::is_loopback() const {
  if (in_addr four; inet_pton(AF_INET, host.c_str(), &four) == 1) {
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }
  if (in6_addr six; inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return host == "localhost";
}

std::string Address::to_string() const {
  return host.find(':') == host.npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace impel

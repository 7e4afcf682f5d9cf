// Addresses, requests and responses as plain values, so that the routes need no HTTP library.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace impel {

class EventFeed;

// Names are in lower case.
using Headers = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method;
  std::string target;
  Headers headers;
  std::string body;

  [[nodiscard]] std::string_view path() const;
  // The query, decoded. Throws Refusal.
  [[nodiscard]] std::map<std::string, std::string> parameters() const;
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
};

struct Response {
  unsigned status = 200;
  Headers headers;
  std::string body;
  // If set, the body is this feed's events, as they happen.
  std::shared_ptr<EventFeed> feed;
};

// Thrown by whatever declines a request for a reason other than its content.
class Refusal : public std::runtime_error {
 public:
  Refusal(unsigned status, const std::string& message, Headers headers = {})
      : std::runtime_error(message), status_(status), headers_(std::move(headers)) {}

  // {"error": message}
  [[nodiscard]] Response response() const;

 private:
  unsigned status_;
  Headers headers_;
};

[[nodiscard]] Response json_response(const nlohmann::json& body, unsigned status = 200);

[[nodiscard]] std::string percent_encoded(const std::string& text);

inline constexpr std::uint16_t kDefaultPort = 8477;

// A host and a port, as in --listen or a Host header.
struct Address {
  std::string host;  // a name or a number, without brackets
  std::uint16_t port = 0;

  // Reads "host:port", "[::1]:port" or a host alone.
  [[nodiscard]] static std::optional<Address> parse(std::string_view text, std::uint16_t default_port);

  // Does not resolve the name, because whoever owns a name can point it at this machine.
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string to_string() const;
};

}  // namespace impel

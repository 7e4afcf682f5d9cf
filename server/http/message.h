// Requests and responses as plain values, so that only the two files that move them need Beast.
#pragma once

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

// On one line, and valid even if a string in it is not UTF-8.
[[nodiscard]] std::string json_text(const nlohmann::json& value);

[[nodiscard]] std::string percent_encoded(std::string_view text);

}  // namespace impel

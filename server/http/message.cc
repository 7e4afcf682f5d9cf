#include "server/http/message.h"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

namespace impel {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (const char* next = text.begin(); next != text.end(); ++next) {
    unsigned char byte = *next == '+' ? ' ' : *next;
    if (*next == '%') {
      if (text.end() - next < 3 || std::from_chars(next + 1, next + 3, byte, 16).ptr != next + 3) {
        throw Refusal(400, "in a query, % must be followed by two hex digits");
      }
      next += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace

std::string_view Request::path() const { return std::string_view{target}.substr(0, target.find('?')); }

std::map<std::string, std::string> Request::parameters() const {
  std::map<std::string, std::string> decoded;
  std::istringstream query{target.substr(std::min(path().size() + 1, target.size()))};
  for (std::string pair; std::getline(query, pair, '&');) {
    const std::string name = pair.substr(0, pair.find('='));
    decoded[percent_decoded(name)] = percent_decoded(pair.erase(0, name.size() + 1));
  }
  return decoded;
}

std::optional<std::string_view> Request::header(std::string_view name) const {
  auto found = headers.find(name);
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

Response Refusal::response() const {
  Response response = json_response({{"error", what()}}, status_);
  response.headers.insert(headers_.begin(), headers_.end());
  return response;
}

Response json_response(const nlohmann::json& body, unsigned status) {
  return {status, {{"content-type", "application/json"}}, json_text(body) + "\n"};
}

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (unsigned char byte : text) {
    encoded += std::isalnum(byte) ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace impel

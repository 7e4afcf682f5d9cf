#include "server/http/message.h"
#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>
#include "server/base/text.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

std::string percent_decoded(std::string text) {
  std::ranges::replace(text, '+', ' ');
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded{
      curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free};
  // libcurl leaves a malformed escape unchanged. Each valid one shortens the text by two bytes, so the length
  // tells.
  if (size != std::ssize(text) - 2 * std::ranges::count(text, '%')) {
    throw Refusal(400, "in a query, % must be followed by two hex digits");
  }
  return {decoded.get(), static_cast<std::size_t>(size)};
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

std::string percent_encoded(const std::string& text) {
  return std::unique_ptr<char, decltype(&curl_free)>{
      curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())), curl_free}
      .get();
}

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

// A server, as the command line sees it.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/cli/command.h"
#include "server/http/http_client.h"

namespace impel {

// Whether a workload's argument is a path. A built-in name comes before a file of that name, and any other
// bare name may be one that a server knows.
[[nodiscard]] bool names_a_file(const std::string& argument);

// Members throw InputError for what the server refuses, and ConnectionError if it cannot be reached.
class Remote {
 public:
  using EventHandler = std::function<void(const std::string& name, const nlohmann::json& data)>;

  // `url` may be the link to the live page, with the token in it.
  Remote(const std::string& url, const std::optional<std::string>& token_file);

  [[nodiscard]] nlohmann::json get(const std::string& path) const;

  // How an order names a workload: {"scenario": name or object}, or {"trace": id} after an upload.
  [[nodiscard]] nlohmann::json refer_to(const std::string& name_or_path) const;

  // Queues `order`, waiting for room if need be, and follows it until its `result` event, whose data it
  // returns. `stop` cancels it.
  [[nodiscard]] nlohmann::json execute(const std::string& path, const nlohmann::json& order,
                                       const EventHandler& on_event, std::stop_token stop) const;

 private:
  [[nodiscard]] Response send(Request request, const BodyHandler& on_body = {},
                              std::stop_token stop = {}) const;
  [[nodiscard]] nlohmann::json document(const Response& response) const;
  [[nodiscard]] nlohmann::json follow(const std::string& run, const EventHandler& on_event) const;

  Address address_;
  std::optional<std::string> token_;
};

// The flags that send a command's work to a server.
class RemoteOptions {
 public:
  void add_to(std::vector<Option>& options, const char* help, bool required = false);

  // Empty if no server was named. Throws InputError.
  [[nodiscard]] std::optional<Remote> remote() const;
  [[nodiscard]] const std::optional<std::string>& token_file() const { return token_file_; }

 private:
  std::optional<std::string> url_, token_file_;
};

}  // namespace impel

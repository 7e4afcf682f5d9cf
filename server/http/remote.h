// The command line's client for an Impel server.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "server/http/http_client.h"

namespace impel {

// Whether a workload's argument is a path. A built-in name comes before a file of that name, and any other
// bare name may be one that a server knows.
[[nodiscard]] bool names_a_file(const std::string& argument);

// Members throw InputError for what the server refuses, and ConnectionError if it cannot be reached.
class Remote {
 public:
  using EventHandler = std::function<void(const std::string& name, const nlohmann::json& data)>;

  Remote(HttpClient client, std::optional<std::string> token)
      : client_(std::move(client)), token_(std::move(token)) {}

  [[nodiscard]] nlohmann::json get(const std::string& path) const;

  // How an order names a workload: {"scenario": name or object}, or {"trace": id} after an upload.
  // `settings` are those of --set.
  [[nodiscard]] nlohmann::json refer_to(const std::string& name_or_path,
                                        const std::vector<std::string>& settings) const;

  // Queues `order`, waiting for room if need be, and follows it until its `result` event, whose data it
  // returns. `stop` cancels it.
  [[nodiscard]] nlohmann::json execute(const std::string& path, const nlohmann::json& order,
                                       const EventHandler& on_event, std::stop_token stop) const;

 private:
  [[nodiscard]] Reply send(Request request, const HttpClient::BodyHandler& on_body = {},
                           std::stop_token stop = {}) const;
  [[nodiscard]] nlohmann::json document(const Reply& reply) const;
  [[nodiscard]] nlohmann::json follow(const std::string& run, const EventHandler& on_event) const;

  HttpClient client_;
  std::optional<std::string> token_;
};

}  // namespace impel

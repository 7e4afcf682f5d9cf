#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "server/http/http_server.h"
#include "server/service/service.h"

namespace impel {

// Finds a request's route, guards it, and turns its failure into a response.
class Router final : public HttpHandler {
 public:
  Router(Service& service, std::optional<std::string> token);

  Admission admit(const Request& head) override;
  Response respond(Request request) override;

 private:
  Service& service_;
  const std::optional<std::string> token_;
  const nlohmann::json catalog_;
};

}  // namespace impel

// The server's routes, and who may call them. openapi.yaml, beside this file, describes them for clients.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

#include "server/http/access.h"
#include "server/http/http_server.h"
#include "server/service/service.h"

namespace impel {

// Finds a request's route, guards it, and turns its failure into a response.
class Router final : public HttpHandler {
 public:
  Router(Service& service, std::optional<std::string> token, const HttpLimits& limits, const HttpLoad& load)
      : service_(service), token_(std::move(token)), limits_(limits), load_(load) {}

  Admission admit(const Request& head) override;
  Response respond(Request request) override;

 private:
  Service& service_;
  const std::optional<std::string> token_;
  const HttpLimits limits_;
  const HttpLoad& load_;
  const nlohmann::json catalog_ = service_.catalog.describe();
};

// What a route has to work with.
struct Call {
  Service& service;
  const HttpLimits& limits;
  const HttpLoad& load;
  const nlohmann::json& catalog;
  Request request;
  std::string argument;  // the part of the path that stood for the route's *
};

struct Route {
  std::string_view method;
  std::string_view pattern;  // * stands for one segment
  Response (*respond)(Call&);
  Access access = Access::client;
  const char* parameter = nullptr;  // the one that its query may have
  bool upload = false;
};

[[nodiscard]] std::span<const Route> routes();

}  // namespace impel

// What each route does. openapi.yaml, beside this file, describes them for clients.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/http/message.h"
#include "server/service/service.h"

namespace impel {

struct Call {
  Service& service;
  const nlohmann::json& catalog;  // described once, at the start
  Request request;
  std::string argument;  // the part of the path that stood for the route's *
};

struct Route {
  enum class Access {
    anyone,  // for monitors: no token, any Host
    page,    // no token, since it holds no data
    client,
  };

  std::string_view method;
  std::string_view pattern;  // * stands for one segment
  Response (*respond)(Call&);
  Access access = Access::client;
  const char* parameter = nullptr;  // the one that its query may have
  bool upload = false;
};

[[nodiscard]] std::span<const Route> routes();

}  // namespace impel

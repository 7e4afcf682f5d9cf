// Who may make a request. docs/server.md has the rules. Both functions throw Refusal.
#pragma once

#include <optional>
#include <string>

#include "server/http/message.h"

namespace impel {

enum class Access {
  anyone,  // for monitors: no token, any Host
  page,    // no token, since it holds no data
  client,
};

// Keeps out other sites' pages, which a browser on this machine would otherwise let send requests here.
void require_same_origin(const Request& request);

// `token` is the server's, if it has one.
void require_access(const Request& request, Access access, const std::optional<std::string>& token);

}  // namespace impel

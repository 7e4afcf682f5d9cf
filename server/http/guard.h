// Who may ask. Each function throws Refusal.
#pragma once

#include <optional>
#include <string>

#include "server/http/message.h"

namespace impel {

// Keeps out other sites' pages, which a browser on this machine would otherwise let send requests here.
void require_same_origin(const Request& request);

// For a server without a token. Keeps out a site that has pointed its own name at this machine.
void require_local_host(const Request& request);

void require_token(const Request& request, const std::string& token);

}  // namespace impel

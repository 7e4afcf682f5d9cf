#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

#include "server/http/address.h"
#include "server/http/message.h"

namespace impel {

// The server could not be reached, went silent, or broke off.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using BodyHandler = std::function<void(std::string_view)>;

// One request on a connection of its own. If there is an `on_body`, it receives the body of a 200 response
// piece by piece as it arrives, and the response's own stays empty. Throws ConnectionError.
[[nodiscard]] Response fetch(const Address& server, const Request& request, const BodyHandler& on_body = {});

}  // namespace impel

// HTTP and HTTPS requests. They go straight to the server that was named, through no proxy and after no
// redirect, so that its token reaches nobody else.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>

#include "server/http/message.h"

namespace impel {

// The server could not be reached or trusted, went silent, or broke off.
struct ConnectionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Reply {
  long status = 0;
  std::chrono::seconds retry_after{};  // zero if the server named no time
  std::string body;
};

struct HttpClient {
  using BodyHandler = std::function<void(std::string_view)>;

  std::string origin;                  // such as https://bench.example:8443
  std::string fragment;                // what followed # in the URL; it is never sent
  std::optional<std::string> ca_file;  // the authorities to trust; by default, the system's

  // Nothing unless `url` is a host with an optional scheme, port and fragment.
  [[nodiscard]] static std::optional<HttpClient> for_url(const std::string& url);

  // One request on a connection of its own. If there is an `on_body`, it receives the body of a 200 reply
  // piece by piece as it arrives. Throws ConnectionError, or InputError if `ca_file` cannot be used.
  [[nodiscard]] Reply fetch(const Request& request, const BodyHandler& on_body = {}) const;
};

// Finds the server-sent events in a stream, wherever its pieces happen to be cut.
class EventParser {
 public:
  using Handler = std::function<void(const std::string& name, const std::string& data)>;

  explicit EventParser(Handler on_event) : on_event_(std::move(on_event)) {}

  void feed(std::string_view bytes);

 private:
  void read_line(std::string_view line);

  Handler on_event_;
  std::string partial_line_;
  std::string name_;
  std::string data_;
};

}  // namespace impel

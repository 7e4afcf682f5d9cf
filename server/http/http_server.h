// HTTP/1.1 with server-sent events. One thread does all socket I/O and never blocks; handlers run on others.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

#include "server/http/message.h"

namespace impel {

struct Admission {
  std::uint64_t body_bytes = 0;
  const char* body_flag = "";  // the flag that raises that limit
  bool urgent = false;         // answered even when the server has its limit of connections
};

// Both functions are called from several threads at once, and may throw Refusal.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // Judges a request before its body is read. Must not block.
  [[nodiscard]] virtual Admission admit(const Request& head) = 0;
  // May block. POST requests have threads of their own, so that slow ones hold up nothing else.
  [[nodiscard]] virtual Response respond(Request request) = 0;
};

struct HttpLimits {
  std::uint64_t body_bytes = 1 << 20;
  std::uint64_t upload_bytes = 256 << 20;
  std::uint64_t nesting = 16;
  std::uint64_t connections = 1024;
  // How long a client may keep the server waiting for a request, or leave a response unread.
  std::chrono::nanoseconds client_timeout = std::chrono::seconds{30};
};

struct HttpLoad {
  std::atomic<std::uint64_t> connections = 0;
  std::atomic<std::uint64_t> streams = 0;
};

class HttpServer {
 public:
  // Serves from now on, and keeps `load` up to date. Throws InputError if it cannot listen.
  HttpServer(const Address& address, const HttpLimits& limits, HttpHandler& handler, HttpLoad& load);
  // Gives streams a moment to deliver what they have, then drops every connection.
  ~HttpServer();

  // If port 0 was requested, this has the port that the system chose.
  [[nodiscard]] const Address& address() const { return address_; }

 private:
  class Listener;

  Address address_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace impel

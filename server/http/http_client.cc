#include "server/http/http_client.h"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include "workloads/input/spelling.h"

namespace impel {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using namespace std::chrono_literals;

constexpr auto kConnectTimeout = 10s;
// A stream says something every second; the longest silence is the checking of a large upload.
constexpr auto kSilenceTimeout = 60s;

class Exchange {
 public:
  explicit Exchange(const Address& server) : server_(server) {
    beast::error_code error;
    const auto endpoints =
        asio::ip::tcp::resolver{io_}.resolve(server.host, std::to_string(server.port), error);
    if (!error) error = await(kConnectTimeout, [&](auto done) { stream_.async_connect(endpoints, done); });
    check(error, "cannot reach");
  }

  void send(const Request& request) {
    http::request<http::span_body<const char>> message;
    message.method_string(request.method);
    message.target(request.target);
    for (const auto& [name, value] : request.headers) message.set(name, value);
    message.set(http::field::host, server_.to_string());
    message.keep_alive(false);
    message.body() = {request.body.data(), request.body.size()};
    message.prepare_payload();
    http::request_serializer<http::span_body<const char>> serializer{message};
    // A server that refuses the body may stop reading it, and its answer says why; so a failure is left for
    // receive() to find.
    for (beast::error_code error; !error && !serializer.is_done();) {
      error = await(kSilenceTimeout, [&](auto done) { http::async_write_some(stream_, serializer, done); });
    }
  }

  Response receive(const BodyHandler& on_body) {
    beast::flat_buffer buffer;
    buffer.reserve(64 << 10);
    http::response_parser<http::string_body> parser;
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    while (!parser.is_done()) {
      check(await(kSilenceTimeout, [&](auto done) { http::async_read_some(stream_, buffer, parser, done); }),
            "lost");
      if (on_body && parser.get().result() == http::status::ok)
        on_body(std::exchange(parser.get().body(), {}));
    }
    Response response{parser.get().result_int(), {}, std::move(parser.get().body())};
    for (const auto& field : parser.get())
      response.headers.emplace(folded(field.name_string()), field.value());
    return response;
  }

 private:
  // Beast's timeouts cover only asynchronous calls.
  template <typename Start>
  beast::error_code await(std::chrono::seconds timeout, Start start) {
    beast::error_code outcome;
    stream_.expires_after(timeout);
    start([&outcome](beast::error_code error, auto) { outcome = error; });
    io_.restart();
    io_.run();
    return outcome;
  }

  void check(beast::error_code error, const char* verb) const {
    if (!error) return;
    throw ConnectionError(fmt::format("{} the server at {}: {}", verb, server_.to_string(), error.message()));
  }

  const Address& server_;
  asio::io_context io_{1};
  beast::tcp_stream stream_{io_};
};

}  // namespace

Response fetch(const Address& server, const Request& request, const BodyHandler& on_body) {
  Exchange exchange{server};
  exchange.send(request);
  return exchange.receive(on_body);
}

}  // namespace impel

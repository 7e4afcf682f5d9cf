#include "server/http/http_server.h"

#include <fmt/format.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <deque>
#include <thread>

#include "server/service/event_feed.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Parser = http::request_parser<http::string_body>;

constexpr std::size_t kHeaderBytes = 16 << 10;
constexpr std::size_t kBlockBytes = 64 << 10;
constexpr std::size_t kSlowestBodyBytesPerSecond = 16 << 10;
constexpr auto kHeartbeat = 1s;
constexpr auto kClosingTime = 2s;

struct ServerState {
  HttpLimits limits;
  HttpHandler& handler;
  HttpLoad& load;
  asio::thread_pool post_threads{2};
  asio::thread_pool other_threads{4};
};

// Adds one to a count for as long as it lives.
class Counted {
 public:
  explicit Counted(std::atomic<std::uint64_t>& count) : count_(count) { ++count_; }
  Counted(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::atomic<std::uint64_t>& count_;
};

Refusal busy(const char* what, std::uint64_t limit) {
  return {503,
          fmt::format("the server has its limit of {} {} (see --max-connections)", limit, what),
          {{"retry-after", "1"}}};
}

Request head_of(const Parser& parser) {
  Request request{parser.get().method_string(), parser.get().target()};
  for (const auto& field : parser.get()) {
    auto [entry, added] = request.headers.emplace(folded(field.name_string()), field.value());
    if (!added) entry->second += ", " + std::string{field.value()};
  }
  return request;
}

// Any failure of the socket is an exception, which ends the connection and frees all that it holds.
class Connection {
 public:
  // A spare connection is one over the limit. It gets one answer, which is a 503 unless the request is
  // urgent.
  Connection(tcp::socket socket, ServerState& server, bool spare)
      : stream_(std::move(socket)), server_(server), spare_(spare) {
    if (!spare) counted_.emplace(server.load.connections);
  }

  awaitable<void> serve() {
    stream_.socket().set_option(tcp::no_delay{true});
    do {
      co_await exchange();
    } while (keep_alive_);
    co_await close();
  }

  // Closes the socket, unless a handler is working on its request.
  bool try_to_drop() {
    if (!handling_) stream_.close();
    return !handling_;
  }

 private:
  awaitable<void> exchange() {
    keep_alive_ = head_only_ = false;
    Response response;
    try {
      Request request = co_await read();
      auto& threads = request.method == "POST" ? server_.post_threads : server_.other_threads;
      auto respond = [&]() -> awaitable<Response> { co_return server_.handler.respond(std::move(request)); };
      handling_ = true;
      response = co_await asio::co_spawn(threads, respond, use_awaitable);
      // Streams may not use every connection, so that clients who watch runs cannot keep others from starting
      // them.
      const std::uint64_t most_streams = server_.limits.connections - server_.limits.connections / 8;
      if (response.feed && server_.load.streams >= most_streams) {
        keep_alive_ = false;
        throw busy("event streams", most_streams);
      }
    } catch (const Refusal& refusal) {
      response = refusal.response();
    }
    handling_ = false;
    co_await write(std::move(response));
  }

  awaitable<Request> read() {
    Parser parser;
    parser.header_limit(kHeaderBytes);
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    beast::error_code error;
    stream_.expires_after(server_.limits.client_timeout);
    co_await http::async_read_header(stream_, buffer_, parser, asio::redirect_error(use_awaitable, error));
    check(error);

    Request request = head_of(parser);
    version_ = parser.get().version();
    head_only_ = request.method == "HEAD";
    if (head_only_) request.method = "GET";
    const Admission admission = server_.handler.admit(request);
    if (spare_ && !admission.urgent) throw busy("connections", server_.limits.connections);
    if (!parser.is_done()) co_await read_body(parser, admission);
    keep_alive_ = parser.keep_alive() && !spare_;
    request.body = std::move(parser.get().body());
    co_return request;
  }

  awaitable<void> read_body(Parser& parser, Admission limit) {
    const Refusal too_large{
        413, fmt::format("the body is over the limit of {} bytes ({})", limit.body_bytes, limit.body_flag)};
    if (parser.content_length().value_or(0) > limit.body_bytes) throw too_large;
    parser.body_limit(limit.body_bytes);
    if (beast::iequals(parser.get()[http::field::expect], "100-continue")) {
      co_await send(asio::buffer(std::string_view{"HTTP/1.1 100 Continue\r\n\r\n"}));
    }
    buffer_.reserve(kBlockBytes);  // Beast reads no more at a time than there is room for
    const auto deadline = Clock::now() + server_.limits.client_timeout;
    while (!parser.is_done()) {
      const std::chrono::seconds earned{parser.get().body().size() / kSlowestBodyBytesPerSecond};
      stream_.expires_at(std::min(deadline + earned, Clock::now() + server_.limits.client_timeout));
      beast::error_code error;
      co_await http::async_read_some(stream_, buffer_, parser, asio::redirect_error(use_awaitable, error));
      if (error == http::error::body_limit) throw too_large;
      check(error);
    }
  }

  static void check(beast::error_code error) {
    if (!error) return;
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      throw Refusal(431, fmt::format("the headers are over the limit of {} bytes", kHeaderBytes));
    }
    const bool malformed = error.category() == make_error_code(http::error::bad_method).category();
    if (malformed && error != http::error::end_of_stream) throw Refusal(400, "not HTTP: " + error.message());
    throw beast::system_error{error};
  }

  awaitable<void> write(Response response) {
    http::response<http::empty_body> head;
    head.version(version_);
    head.result(response.status);
    for (const auto& [name, value] : response.headers) head.set(name, value);
    head.set(http::field::cache_control, "no-store");
    head.set("X-Content-Type-Options", "nosniff");
    if (response.feed) {
      keep_alive_ = false;
      head.chunked(version_ > 10);
    } else {
      head.content_length(response.body.size());
    }
    head.keep_alive(keep_alive_);
    std::ostringstream text;
    text << head.base();
    const std::string_view body = head_only_ ? std::string_view{} : response.body;
    co_await send(std::array{asio::buffer(text.view()), asio::buffer(body)});
    if (response.feed && !head_only_) co_await relay(std::move(response.feed), head.chunked());
  }

  awaitable<void> relay(std::shared_ptr<EventFeed> feed, bool chunked) {
    Counted counted{server_.load.streams};
    // Bounds the kernel memory that a stalled reader holds.
    stream_.socket().set_option(asio::socket_base::send_buffer_size{kBlockBytes});
    auto pause = std::make_shared<asio::steady_timer>(stream_.get_executor());
    EventFeed::Reader reader{std::move(feed), [pause, executor = stream_.get_executor()] {
                               asio::post(executor, [pause] { pause->cancel(); });
                             }};
    while (!reader.finished()) {
      const auto event = reader.next();
      if (!event) {
        beast::error_code woken;
        pause->expires_after(kHeartbeat);
        co_await pause->async_wait(asio::redirect_error(use_awaitable, woken));
        if (woken) continue;
      }
      // A client's disconnection shows only when we write, so comments are sent while the feed has no events.
      const auto text = [](std::string_view piece) { return asio::buffer(piece); };
      const auto bytes = event ? std::vector{text("event: "), text(event->name), text("\ndata: "),
                                             text(event->data), text("\n\n")}
                               : std::vector{text(": waiting\n\n")};
      if (chunked) {
        co_await send(http::make_chunk(bytes));
      } else {
        co_await send(bytes);
      }
    }
    if (chunked) co_await send(http::make_chunk_last());
  }

  template <typename Buffers>
  awaitable<void> send(Buffers buffers) {
    stream_.expires_after(server_.limits.client_timeout);
    co_await asio::async_write(stream_, buffers, use_awaitable);
  }

  // Closing with bytes unread would reset the connection, and the client might lose the response.
  awaitable<void> close() {
    stream_.socket().shutdown(tcp::socket::shutdown_send);
    stream_.expires_after(kClosingTime);
    buffer_.clear();
    for (beast::error_code error; !error;) {
      co_await stream_.async_read_some(buffer_.prepare(kHeaderBytes),
                                       asio::redirect_error(use_awaitable, error));
    }
  }

  beast::tcp_stream stream_;
  ServerState& server_;
  const bool spare_;
  std::optional<Counted> counted_;
  beast::flat_buffer buffer_{kBlockBytes};
  unsigned version_ = 11;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool handling_ = false;
};

}  // namespace

class HttpServer::Listener {
 public:
  Listener(const Address& address, const HttpLimits& limits, HttpHandler& handler, HttpLoad& load)
      : acceptor_(io_, *tcp::resolver{io_}
                            .resolve(address.host, std::to_string(address.port), tcp::resolver::passive)
                            .begin()),
        port_(acceptor_.local_endpoint().port()),
        server_{limits, handler, load} {
    asio::co_spawn(io_, accept(), asio::detached);
    thread_ = std::thread{[this] { io_.run(); }};
  }

  ~Listener() {
    asio::post(io_, [this] { acceptor_.close(); });
    const auto deadline = Clock::now() + kClosingTime;
    while (server_.load.streams > 0 && Clock::now() < deadline) std::this_thread::sleep_for(10ms);
    io_.stop();
    thread_.join();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  static constexpr std::uint64_t kMostSpares = 64;

  awaitable<void> accept() {
    while (acceptor_.is_open()) {
      beast::error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(use_awaitable, error));
      if (error) {
        co_await pause_for(50ms);  // out of descriptors, most likely: let some be closed
        continue;
      }
      // If no spare can be dropped, accepting pauses until a handler finishes, which is soon.
      while (is_full() && !free_a_spare()) co_await pause_for(1ms);
      const bool spare = is_full();
      auto connection = std::make_shared<Connection>(std::move(socket), server_, spare);
      if (spare) spares_.push_back(connection);
      asio::co_spawn(io_, [connection] { return connection->serve(); }, asio::detached);
    }
  }

  awaitable<void> pause_for(Clock::duration time) {
    asio::steady_timer pause{io_, time};
    co_await pause.async_wait(use_awaitable);
  }

  [[nodiscard]] bool is_full() const { return server_.load.connections >= server_.limits.connections; }

  // Makes room for a new spare connection by dropping an old one, so that idle clients cannot keep an urgent
  // request out. The newer half are never dropped, because their requests may not have been read yet.
  bool free_a_spare() {
    std::erase_if(spares_, [](const auto& spare) { return spare.expired(); });
    if (spares_.size() < kMostSpares) return true;
    const auto newer = spares_.begin() + kMostSpares / 2;
    const auto dropped =
        std::find_if(spares_.begin(), newer, [](const auto& spare) { return spare.lock()->try_to_drop(); });
    if (dropped == newer) return false;
    spares_.erase(dropped);
    return true;
  }

  std::deque<std::weak_ptr<Connection>> spares_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_;
  std::uint16_t port_;
  ServerState server_;  // destroyed before `io_`: its threads may hold connections
  std::thread thread_;
};

HttpServer::HttpServer(const Address& address, const HttpLimits& limits, HttpHandler& handler, HttpLoad& load)
    : address_(address) {
  try {
    listener_ = std::make_unique<Listener>(address, limits, handler, load);
  } catch (const beast::system_error& error) {
    throw InputError(fmt::format("cannot listen on {}: {}", address.to_string(), error.code().message()));
  }
  address_.port = listener_->port();
}

HttpServer::~HttpServer() = default;

}  // namespace impel

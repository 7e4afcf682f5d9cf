#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>

#include <condition_variable>
#include <csignal>
#include <mutex>

#include "server/base/log.h"
#include "server/base/units.h"
#include "server/cli/commands.h"
#include "server/cli/interrupt.h"
#include "server/cli/limit_options.h"
#include "server/cli/token.h"
#include "server/http/router.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

// How many of these connections the process has descriptors for. If it ran out, even /healthz would go
// unanswered.
std::uint64_t make_room_for(std::uint64_t connections) {
  constexpr std::uint64_t kOtherDescriptors = 128;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  if (connections > files.rlim_max || files.rlim_max - connections < kOtherDescriptors) {
    log_line(fmt::format("this process may open only {} files, too few for --max-connections {}",
                         files.rlim_max, connections));
    connections = std::max<std::uint64_t>(files.rlim_max, kOtherDescriptors + 8) - kOtherDescriptors;
  }
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return connections;
}

// Not a latch: ThreadSanitizer holds a signal back while its thread waits on a bare futex.
void wait_for(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait(lock, stop, [] { return false; });
}

class ServeCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"--listen", "HOST:PORT", "Port 0 takes a free one. Any address but loopback needs a token",
         &listen_},
        {"--data-dir", "DIR", "Keeps results and traces across restarts", &data_directory_},
        {"--token-file", "FILE", "Holds the token that clients must send; or set IMPEL_TOKEN", &token_file_},
        {"--runtime", "NAME=LIBRARY", "Offer another runtime; may be repeated", &runtimes_},
        {"--scenario", "FILE", "Offer another scenario or trace; may be repeated", &workloads_},
        {"--keep-runs", "N", "Finished runs to keep", &limits_.kept_runs},
        {"--keep-traces", "SIZE", "Uploaded traces to keep", &kept_traces_},
        {"--max-body", "SIZE", "Largest JSON request", &body_},
        {"--max-upload", "SIZE", "Largest trace", &upload_},
        {"--max-nesting", "N", "Deepest JSON", &limits_.nesting},
        {"--max-queue", "N", "Most runs waiting", &limits_.queue},
        {"--max-connections", "N", "Most open connections", &limits_.http.connections},
        {"--max-series", "N", "Most sets of labels in /metrics", &limits_.series},
        {"--client-timeout", "TIME", "A client that stalls this long is dropped", &client_timeout_},
    };
    run_limits_.add_to(options);
    return options;
  }

  ExitCode run() override {
    const std::optional<std::string> token = find_token(token_file_);
    const Address address = listening_address(token.has_value());
    const std::stop_token stop = stop_on_interrupt();
    // Whoever reads the log may go away, and a file may reach its size limit: both are errors, not the end.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    // Left to itself, glibc raises this threshold, and then each thread keeps the largest buffer it has
    // freed.
    mallopt(M_MMAP_THRESHOLD, 256 << 10);

    Service service{limits(), catalog(), DataDirectory{data_directory_}};
    Router router{service, token};
    const HttpServer server{address, service.limits.http, router, service.load};
    fmt::print("Listening on http://{}\n", server.address().to_string());
    if (token) fmt::print("The live page needs the token: add /#token=TOKEN to that address.\n");
    if (!data_directory_) fmt::print("Results last until the server stops; --data-dir keeps them.\n");
    std::fflush(stdout);

    wait_for(stop);
    log_line("stopping");
    service.queue.shut_down();
    return ExitCode::kSuccess;
  }

 private:
  Address listening_address(bool has_token) const {
    const std::optional<Address> address = Address::parse(listen_, kDefaultPort);
    if (!address || address->host.find_first_not_of("0123456789") == std::string::npos) {
      throw InputError("--listen takes an address such as 127.0.0.1:8477, not " + in_quotes(listen_));
    }
    if (!address->is_loopback() && !has_token) {
      throw InputError(
          fmt::format("listening on {} needs a token: give --token-file or set IMPEL_TOKEN", listen_));
    }
    return *address;
  }

  ServiceLimits limits() const {
    ServiceLimits limits = limits_;
    limits.run = run_limits_.limits();
    limits.http = {make_room_for(positive("--max-connections", limits.http.connections)),
                   positive_duration("--client-timeout", client_timeout_)};
    limits.body_bytes = parse_flag("--max-body", body_, parse_bytes);
    limits.upload_bytes = parse_flag("--max-upload", upload_, parse_bytes);
    limits.kept_trace_bytes = parse_flag("--keep-traces", kept_traces_, parse_bytes);
    limits.nesting = positive("--max-nesting", limits.nesting);
    limits.series = positive("--max-series", limits.series);
    limits.kept_runs = positive("--keep-runs", limits.kept_runs);
    return limits;
  }

  Catalog catalog() const {
    Catalog catalog;
    for (const std::string& runtime : runtimes_) catalog.register_runtime(runtime);
    for (const std::string& workload : workloads_) catalog.register_workload(workload);
    return catalog;
  }

  std::string listen_ = Address{"127.0.0.1", kDefaultPort}.to_string();
  std::optional<std::string> data_directory_, token_file_;
  std::vector<std::string> runtimes_, workloads_;
  ServiceLimits limits_;
  LimitOptions run_limits_;
  std::string body_ = format_bytes(limits_.body_bytes);
  std::string upload_ = format_bytes(limits_.upload_bytes);
  std::string kept_traces_ = format_bytes(limits_.kept_trace_bytes);
  std::string client_timeout_ = format_duration(limits_.http.client_timeout);
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace impel

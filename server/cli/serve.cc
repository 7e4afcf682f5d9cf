#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "server/base/log.h"
#include "server/cli/interrupt.h"
#include "server/cli/options.h"
#include "server/http/router.h"
#include "workloads/input/units.h"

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

// A latch would be simpler, but ThreadSanitizer holds a signal back while its thread waits on a bare futex.
void wait_for(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait(lock, stop, [] { return false; });
}

class ServeCommand final : public Command {
 public:
  std::vector<Option> options() override {
    const auto count = [](std::uint64_t& limit) {
      return read_into(limit, parse_positive, std::to_string(limit));
    };
    const auto size = [](std::uint64_t& limit) { return read_into(limit, parse_bytes, format_bytes(limit)); };
    std::vector<Option> options{
        {"--listen", "HOST:PORT", "Port 0 takes a free one. Any address but loopback needs a token",
         &listen_},
        {"--data-dir", "DIR", "Where results and traces are kept (default: under ~/.local/state/impel)",
         &data_directory_},
        {"--token-file", "FILE", "Holds the token that clients must send; or set IMPEL_TOKEN", &token_file_},
        {"--runtime", "NAME=LIBRARY", "Offer another runtime; may be repeated", &runtimes_},
        {"--policy", "NAME=FILE", "Offer a policy of your own, in C or built; may be repeated", &policies_},
        {"--scenario", "FILE", "Offer another scenario or trace; may be repeated", &workloads_},
        {"--keep-runs", "N", "Finished runs to keep", count(limits_.kept_runs)},
        {"--keep-traces", "SIZE", "Uploaded traces to keep", size(limits_.kept_trace_bytes)},
        {"--max-body", "SIZE", "Largest JSON request", size(http_.body_bytes)},
        {"--max-upload", "SIZE", "Largest trace", size(http_.upload_bytes)},
        {"--max-nesting", "N", "Deepest JSON", count(http_.nesting)},
        {"--max-queue", "N", "Most runs waiting", &limits_.queue},
        {"--max-connections", "N", "Most open connections", count(http_.connections)},
        {"--max-series", "N", "Most sets of labels in /metrics", count(limits_.series)},
        {"--client-timeout", "TIME", "A client that stalls this long is dropped",
         read_into(http_.client_timeout, parse_positive_duration, format_duration(http_.client_timeout))},
    };
    run_limits_.add_to(options);
    return options;
  }

  ExitCode run() override {
    const std::optional<std::string> token = find_token(token_file_);
    const Address address = listening_address(listen_, token.has_value());
    const std::stop_token stop = stop_on_interrupt();

    // By default glibc raises this threshold as it goes, and each thread then keeps the largest buffer it has
    // freed.
    mallopt(M_MMAP_THRESHOLD, 256 << 10);

    limits_.run = run_limits_.limits;
    http_.connections = make_room_for(http_.connections);
    Service service{limits_, catalog(),
                    data_directory_ ? DataDirectory{*data_directory_}
                                    : DataDirectory::of_address(address.host, address.port)};
    HttpLoad load;
    Router router{service, token, http_, load};
    const HttpServer server{address, http_, router, load};
    std::string greeting = fmt::format("Listening on http://{}\n", server.address().to_string());
    if (token) greeting += "The live page needs the token: add /#token=TOKEN to that address.\n";
    if (!data_directory_)
      greeting += fmt::format("Results are kept in {}.\n", service.directory.path().native());
    // A failed write is ignored: the server must run even if nobody reads its output.
    std::ignore = write(STDOUT_FILENO, greeting.data(), greeting.size());

    wait_for(stop);
    log_line("stopping");
    service.queue.shut_down();
    return ExitCode::kSuccess;
  }

 private:
  Catalog catalog() const {
    Catalog catalog;
    for (const std::string& runtime : runtimes_) catalog.register_runtime(runtime);
    for (const std::string& policy : policies_) catalog.register_policy(policy);
    for (const std::string& workload : workloads_) catalog.register_workload(workload);
    return catalog;
  }

  std::string listen_ = Address{"127.0.0.1", kDefaultPort}.to_string();
  std::optional<std::string> data_directory_, token_file_;
  std::vector<std::string> runtimes_, policies_, workloads_;
  ServiceLimits limits_;
  LimitOptions run_limits_;
  HttpLimits http_;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace impel

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "server/base/text.h"
#include "server/cli/options.h"
#include "server/service/run_store.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

std::vector<std::string> row_of(const RunRecord& run) {
  const auto figure = [&](const char* key, auto format, double scale = 1) {
    return run.headline.contains(key) ? format(run.headline[key].get<double>() * scale) : "-";
  };
  const auto exactly = [](double count) { return fmt::format("{:.0f}", count); };
  return {run.id,
          run.kind == "run" ? run.request.value("scenario", "") : '(' + run.kind + ')',
          run.request.value("runtime", ""),
          run.request.value("policy", ""),
          figure("sends_per_second", format_count),
          figure("cost_p50_ns", format_time, 1e-9),
          figure("latency_p99_ns", format_time, 1e-9),
          figure("cache_misses", exactly),
          figure("cache_bytes", format_bytes),
          figure("violations", exactly),
          run.state == RunState::passed && run.reason.starts_with("Undecided")
              ? "undecided"
              : std::string{name_of(run.state)}};
}

class HistoryCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{{"--last", "N", "How many runs to show", &last_}};
    remote_.add_to(options, "The server to ask", true);
    return options;
  }

  ExitCode run() override {
    const std::vector<RunRecord> runs =
        remote_.remote()->get(fmt::format("/v1/runs?limit={}", last_)).at("runs");
    TextTable table{"llllrrrrrrl"};
    table.add({"id", "workload", "runtime", "policy", "sends/s", "cost p50", "latency p99", "misses",
               "caches", "violations", "state"});
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) table.add(row_of(*run));
    // An answer is too long for a column, so it goes under its comparison's line.
    std::istringstream lines{table.render()};
    const auto print_line = [&] {
      if (std::string line; std::getline(lines, line)) fmt::print("{}\n", line);
    };
    print_line();
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      print_line();
      for (const nlohmann::json& answer : run->answer)
        fmt::print("  {}: {}\n", printable(answer.value("workload", "")),
                   printable(answer.value("text", "")));
    }
    return ExitCode::kSuccess;
  }

 private:
  std::uint64_t last_ = 20;
  RemoteOptions remote_;
};

}  // namespace

std::unique_ptr<Command> make_history_command() { return std::make_unique<HistoryCommand>(); }

}  // namespace impel

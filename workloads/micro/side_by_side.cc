#include "workloads/micro/side_by_side.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <regex>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/compare/compare.h"
#include "workloads/compare/statistics.h"
#include "workloads/input/json.h"
#include "workloads/process/child.h"

namespace impel::micro {
namespace {

using Words = std::vector<std::string>;

// What this program prints when it is run for one runtime. Of two flags with one name, the later counts.
std::string run_self(const std::string& runtime, const Words& users_flags, const Words& last_flags) {
  Words words{"/proc/self/exe", "--runtime", runtime, "--benchmark_min_time=0.05",
              "--benchmark_filter=-^(policy|table|reference|scale)/"};
  for (const Words* flags : {&users_flags, &last_flags})
    words.insert(words.end(), flags->begin(), flags->end());
  const auto [status, output] = output_of({words});
  if (WIFSIGNALED(status)) {
    throw std::runtime_error{
        fmt::format("{} ended with {} under {}", runtime, describe_wait_status(status), last_flags.front())};
  }
  if (WEXITSTATUS(status) > 1)
    throw InputError{fmt::format("{} has none of these benchmarks, or cannot run them", runtime)};
  return output;
}

// Runs a plan whose workloads are benchmarks, each time in a fresh process.
class BenchmarkRunner final : public Runner {
 public:
  BenchmarkRunner(const ComparisonPlan& plan, const Words& flags) : plan_{plan}, flags_{flags} {}

  std::vector<TimedRun> time_block(const std::vector<std::size_t>& rows) override {
    std::vector<TimedRun> runs;
    for (const std::size_t row : rows) {
      const Words one{fmt::format("--benchmark_filter=^{}$", plan_.rows[row].workload),
                      "--benchmark_format=json"};
      const Json said = Json::parse(run_self(plan_.rows[row].runtime, flags_, one)).at("benchmarks").at(0);
      TimedRun& run = runs.emplace_back();
      if (said.contains("error_message")) {
        run.result = {.counts = {.violations = 1}, .failures = {said["error_message"]}};
      } else if (said.contains(kBytesCounter)) {
        run.values[kBytesCounter] = said[kBytesCounter];
      } else {
        run.values[kSecondsCounter] = 1e9 * said.value(kSecondsCounter, 0.0);
      }
    }
    return runs;
  }

 private:
  const ComparisonPlan& plan_;
  const Words& flags_;
};

Json summary(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return {{"median", quartiles_of(values).median}, {"least", least}, {"most", most}, {"values", values}};
}

Json describe(const Row& side, const Row& first) {
  Json json{{"runtime", side.runtime}, {"value", nullptr}, {"ratio", nullptr}, {"judgement", nullptr}};
  if (!side.passed()) json["error"] = side.failures.front();
  if (!side.passed() || side.measurements.empty()) return json;
  const Measurement& measurement = side.measurements.front();
  json["value"] = summary(Json(measurement.values_ns));
  if (!measurement.judgement || !first.passed()) return json;
  json["ratio"] = summary(measurement.ratios);
  json["judgement"] = measurement.judgement;
  return json;
}

// `offered` lists the benchmarks of each runtime.
Json measure(const SideBySide& request, const std::string& benchmark, const std::vector<Words>& offered) {
  const auto offers = [&](std::size_t side) { return std::ranges::count(offered[side], benchmark) > 0; };
  ComparisonPlan plan{.blocks = request.rounds, .needs_verdicts = false};
  for (std::size_t side = 0; side < offered.size(); ++side) {
    if (offers(side)) plan.rows.push_back({{.workload = benchmark, .runtime = request.runtimes[side]}});
  }
  plan.sides = plan.rows.size();
  BenchmarkRunner runner{plan, request.benchmark_flags};
  const std::vector<Row> rows = judge(plan, observe(plan, runner)).rows;

  Json row{
      {"benchmark",
       std::regex_replace(benchmark, std::regex{"/(iterations:[0-9]+|real_time|manual_time)"}, "")},
      {"unit",
       std::ranges::any_of(rows, [](const Row& each) { return each.find(kBytesCounter); }) ? "bytes" : "ns"}};
  for (std::size_t side = 0, next = 0; side < offered.size(); ++side) {
    row["sides"].push_back(
        describe(offers(side) ? rows[next++] : Row{{.runtime = request.runtimes[side]}}, rows.front()));
  }
  return row;
}

std::string with_range(const Json& summary, std::string_view unit) {
  const double median = summary["median"];
  double scale = 1;
  if (unit == "ns" && median >= 1e4)
    std::tie(scale, unit) = median >= 1e7 ? std::pair{1e6, "ms"} : std::pair{1e3, "us"};
  const int digits = unit.empty() ? 3 : median < 10 * scale ? 2 : median < 100 * scale ? 1 : 0;
  return fmt::format("{1:>7.{0}f} {2}{3}({4:.{0}f} to {5:.{0}f})", digits, median / scale, unit,
                     unit.empty() ? "" : " ", summary["least"].get<double>() / scale,
                     summary["most"].get<double>() / scale);
}

void print_row(const Json& row) {
  fmt::print("{}\n", row["benchmark"].get<std::string>());
  for (const Json& side : row["sides"]) {
    const auto value = side["value"].is_null() ? "   " + side.value("error", "unsupported")
                                               : with_range(side["value"], row["unit"].get<std::string>());
    const auto ratio = side["ratio"].is_null() ? "" : with_range(side["ratio"], "");
    const std::string verdict = side["judgement"].is_null() ? "" : side["judgement"]["verdict"];
    fmt::print("  {:<32} {:<26} {:<13} {}\n", value, ratio, verdict, side["runtime"].get<std::string>());
  }
  std::fflush(stdout);
}

}  // namespace

bool run_side_by_side(const SideBySide& request) {
  Words benchmarks;
  std::vector<Words> offered;
  for (const auto& runtime : request.runtimes) {
    std::istringstream names{run_self(runtime, request.benchmark_flags, {"--benchmark_list_tests"})};
    offered.emplace_back();
    for (std::string name; std::getline(names, name);) {
      offered.back().push_back(name);
      if (std::ranges::count(benchmarks, name) == 0) benchmarks.push_back(name);
    }
  }
  const Machine machine = describe_machine();
  if (!request.json) {
    fmt::print(
        "Median and range over {} rounds, then of the ratio to the first runtime, and its verdict. {}, {} "
        "cores.\n",
        request.rounds, machine.cpu, machine.cores);
  }
  Json rows;
  bool sound = true;
  for (const auto& benchmark : benchmarks) {
    const Json& row = rows.emplace_back(measure(request, benchmark, offered));
    for (const Json& side : row["sides"]) sound = sound && !side.contains("error");
    if (!request.json) print_row(row);
  }
  if (request.json) fmt::print("{}\n", Json{{"format", 1}, {"machine", machine}, {"rows", rows}}.dump(1));
  return sound;
}

}  // namespace impel::micro

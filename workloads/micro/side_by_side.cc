#include "workloads/micro/side_by_side.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <regex>
#include <sstream>

#include "workloads/compare/statistics.h"
#include "workloads/input/input_error.h"
#include "workloads/measure/machine.h"

namespace impel::micro {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

// What this program prints when it is run for one runtime. Of two flags with one name, the later counts.
std::string run_self(const std::string& runtime, const Words& users_flags, const Words& last_flags) {
  Words words{"impel-micro", "--runtime", runtime, "--benchmark_min_time=0.05",
              "--benchmark_filter=-^(policy|table|reference|scale)/"};
  words.insert(words.end(), users_flags.begin(), users_flags.end());
  words.insert(words.end(), last_flags.begin(), last_flags.end());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output{std::tmpfile(), std::fclose};
  if (!output) throw std::system_error{errno, std::generic_category(), "a temporary file"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "starting a benchmark"};
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error{
        fmt::format("{} ended with signal {} under {}", runtime, WTERMSIG(status), last_flags.front())};
  }
  if (WEXITSTATUS(status) > 1)
    throw InputError{fmt::format("{} has none of these benchmarks, or cannot run them", runtime)};

  std::string text(static_cast<std::size_t>(lseek(fileno(output.get()), 0, SEEK_END)), '\0');
  std::rewind(output.get());
  text.resize(std::fread(text.data(), 1, text.size(), output.get()));
  return text;
}

struct Side {
  std::string runtime;
  Words benchmarks;
  std::vector<double> values;  // of the current benchmark, one a round
  std::string error;
};

class Rounds {
 public:
  explicit Rounds(const SideBySide& request) : request_{request} {
    for (const auto& runtime : request.runtimes) {
      Side& side = sides_.emplace_back(Side{runtime});
      std::istringstream names{run_self(runtime, request.benchmark_flags, {"--benchmark_list_tests"})};
      for (std::string name; std::getline(names, name);) {
        side.benchmarks.push_back(name);
        if (std::ranges::count(benchmarks_, name) == 0) benchmarks_.push_back(name);
      }
    }
  }

  [[nodiscard]] const Words& benchmarks() const { return benchmarks_; }

  Json measure(const std::string& benchmark) {
    std::vector<Side*> order;
    for (Side& side : sides_) {
      side.values.clear();
      side.error.clear();
      if (std::ranges::count(side.benchmarks, benchmark) > 0) order.push_back(&side);
    }
    const Side& reference = *order.front();
    for (unsigned round = 0; round < request_.rounds; ++round) {
      std::ranges::shuffle(order, random_);
      for (Side* side : order) measure_once(benchmark, *side);
    }
    Json row{{"benchmark",
              std::regex_replace(benchmark, std::regex{"/(iterations:[0-9]+|real_time|manual_time)"}, "")},
             {"unit", unit_}};
    for (const Side& side : sides_) row["sides"].push_back(describe(side, reference));
    return row;
  }

 private:
  void measure_once(const std::string& benchmark, Side& side) {
    const Words flags{fmt::format("--benchmark_filter=^{}$", benchmark), "--benchmark_format=json"};
    const Json run =
        Json::parse(run_self(side.runtime, request_.benchmark_flags, flags)).at("benchmarks").at(0);
    if (run.contains("error_message")) side.error = run["error_message"];
    unit_ = run.contains(kBytesCounter) ? "bytes" : "ns";
    side.values.push_back(run.value(kBytesCounter, run.value(kSecondsCounter, 0.0) * 1e9));
  }

  static Json summary(std::vector<double> values) {
    const auto [least, most] = std::ranges::minmax(values);
    return {{"median", quartiles_of(values).median}, {"least", least}, {"most", most}, {"values", values}};
  }

  static Json describe(const Side& side, const Side& reference) {
    Json json{{"runtime", side.runtime}, {"value", nullptr}, {"ratio", nullptr}};
    if (!side.error.empty()) json["error"] = side.error;
    if (side.values.empty() || !side.error.empty()) return json;
    json["value"] = summary(side.values);
    if (&side == &reference || !reference.error.empty()) return json;
    std::vector<double> ratios(side.values.size());
    std::ranges::transform(side.values, reference.values, ratios.begin(), std::divides{});
    json["ratio"] = summary(std::move(ratios));
    return json;
  }

  const SideBySide& request_;
  std::vector<Side> sides_;
  Words benchmarks_;
  std::string unit_;
  std::mt19937 random_{1};
};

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
    fmt::print("  {:<32} {:<26} {}\n", value, ratio, side["runtime"].get<std::string>());
  }
  std::fflush(stdout);
}

}  // namespace

bool run_side_by_side(const SideBySide& request) {
  Rounds rounds{request};
  const Machine machine = describe_machine();
  if (!request.json) {
    fmt::print("Median and range over {} rounds, then of the ratio to the first runtime. {}, {} cores.\n",
               request.rounds, machine.cpu, machine.cores);
  }
  Json rows;
  bool sound = true;
  for (const auto& benchmark : rounds.benchmarks()) {
    const Json& row = rows.emplace_back(rounds.measure(benchmark));
    for (const Json& side : row["sides"]) sound = sound && !side.contains("error");
    if (!request.json) print_row(row);
  }
  if (request.json) fmt::print("{}\n", Json{{"format", 1}, {"machine", machine}, {"rows", rows}}.dump(1));
  return sound;
}

}  // namespace impel::micro

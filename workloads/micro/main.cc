// impel-micro: Google Benchmark's command line, with a choice of runtimes.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/micro/side_by_side.h"
#include "workloads/micro/suite.h"
#include "workloads/run/runtimes.h"

namespace impel::micro {
namespace {

constexpr int kWrongAnswers = 1;
constexpr int kBadInput = 2;
constexpr int kUnfinished = 3;

int run_benchmarks(const std::string& runtime_name, std::vector<std::string> flags) {
  flags.insert(flags.begin(), "impel-micro");
  std::vector<char*> arguments;
  arguments.reserve(flags.size());
  for (auto& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data(), [] {
    benchmark::PrintDefaultHelp();
    std::exit(kBadInput);  // Only a bad value leads here, and Google Benchmark would exit with 0.
  });
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return kBadInput;

  const Runtime runtime = RuntimeRegistry{}.resolve(runtime_name);
  Suite suite{runtime.library};
  // First, so that memory is measured before anything has been freed.
  if (suite.library.family() != Library::Family::bare_jump) add_class_benchmarks(suite);
  add_send_benchmarks(suite);
  add_lookup_benchmarks(suite);
  add_object_benchmarks(suite);
  add_cache_benchmarks(suite);
  add_scale_benchmarks(suite);
  benchmark::AddCustomContext("runtime", runtime.name);
  if (const auto get_option = suite.library.impel_get_option) {
    benchmark::AddCustomContext("rcu", get_option(IMPEL_OPTION_RCU));
  }
  const std::size_t benchmarks = benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();  // they hold objects, which must go before the library does
  if (benchmarks == 0) return kBadInput;
  return suite.all_were_right() ? 0 : kWrongAnswers;
}

int run(int argc, char** argv) {
  CLI::App app{
      "Microbenchmarks of an Objective-C runtime. Also takes Google Benchmark's --benchmark_* flags."};
  std::string runtime = "impel";
  SideBySide request;
  auto* one = app.add_option("--runtime", runtime, "A name from `impel list`, or a library's path");
  std::vector<std::string> lists;
  auto* several =
      app.add_option("--runtimes", lists, "Runtimes to interleave, with a fresh process for every value")
          ->excludes(one);
  app.add_option("--rounds", request.rounds, "How many values of each (default 7)")
      ->check(CLI::Range(1, 1000))
      ->needs(several);
  app.add_flag("--json", request.json, "Print JSON instead of the table")->needs(several);
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  for (const std::string& list : lists) {
    std::istringstream names{list + ','};
    for (std::string name; std::getline(names, name, ','); request.runtimes.push_back(name)) {
      if (name.empty()) throw InputError{"--runtimes has an empty item"};
    }
  }
  if (request.runtimes.empty()) return run_benchmarks(runtime, app.remaining());
  request.benchmark_flags = app.remaining();
  return run_side_by_side(request) ? 0 : kWrongAnswers;
}

}  // namespace
}  // namespace impel::micro

int main(int argc, char** argv) try {
  return impel::micro::run(argc, argv);
} catch (const std::exception& error) {
  fmt::print(stderr, "impel-micro: {}\n", error.what());
  return dynamic_cast<const impel::InputError*>(&error) ? impel::micro::kBadInput : impel::micro::kUnfinished;
}

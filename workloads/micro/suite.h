// What the benchmarks share: the runtime under test, and one way to register, check and report.
#pragma once

#include <benchmark/benchmark.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "workloads/subject/library.h"
#include "workloads/subject/test_objects.h"

namespace impel::micro {

using benchmark::State;

class Suite {
 public:
  // One of Impel's options. The others stay as they were at start-up.
  struct Setting {
    impel_option option;
    std::string value;
  };

  explicit Suite(const std::string& library_path);

  // Each thread of the benchmark calls `body`, perhaps several times. A benchmark that the runtime cannot run
  // is not added.
  benchmark::internal::Benchmark* add(const std::string& name, std::function<void(State&)> body,
                                      const std::optional<Setting>& setting = {});
  // Every value of an option; none on a peer.
  [[nodiscard]] std::vector<Setting> settings(impel_option option) const;

  // Ends a benchmark. Reports its time per operation on one thread, or an error if an answer was wrong.
  void report(State& state, bool answers_were_right, std::size_t operations_an_iteration = 1);
  [[nodiscard]] bool all_were_right() const { return all_were_right_; }

  [[nodiscard]] const TestObjects& test_objects() const { return *test_objects_; }

  const Library library;

 private:
  void apply(const std::optional<Setting>& setting);

  std::optional<TestObjects> test_objects_;
  std::vector<Setting> defaults_;
  std::mutex settings_mutex_;
  std::atomic<bool> all_were_right_ = true;
};

// A function that makes its value at the first call, from whichever thread, and then returns that value.
// Google Benchmark calls a body again and again to choose the number of iterations.
auto made_once(auto make) {
  struct Shared {
    std::once_flag made;
    std::optional<decltype(make())> value;
  };
  return [make, shared = std::make_shared<Shared>()]() -> auto& {
    std::call_once(shared->made, [&] { shared->value.emplace(make()); });
    return *shared->value;
  };
}

// Times a call that must give `answer`. It is not inlined, so that every runtime and the bare jump run the
// very same instructions.
[[gnu::noinline]] void repeat(Suite& suite, State& state, std::uint32_t answer, auto call) {
  std::uint32_t wrong = 0;
  for (auto _ : state) wrong |= call() ^ answer;
  suite.report(state, wrong == 0);
}

void add_class_benchmarks(Suite& suite);
void add_send_benchmarks(Suite& suite);
void add_lookup_benchmarks(Suite& suite);
void add_object_benchmarks(Suite& suite);
void add_cache_benchmarks(Suite& suite);
void add_scale_benchmarks(Suite& suite);

}  // namespace impel::micro

#include "workloads/stress/worker/round.h"

#include <fmt/format.h>

#include <latch>
#include <thread>

#include "workloads/stress/worker/interruptions.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLength = 40ms;
// How long a round may be extended, so that a thread that got little CPU time still has others to race with.
constexpr Duration kPatience = 400ms;

// A lost wake-up is usually hidden, because the next thread to use the same lock wakes the sleeper. So every
// few milliseconds there is a lull: each thread waits at the end of its step until all have ended theirs.
void hold_lull(RoundEnd& round_end) {
  round_end.is_lull.store(true, std::memory_order_relaxed);
  const auto end = std::chrono::steady_clock::now() + kPatience;
  while (round_end.working.load(std::memory_order_relaxed) > 0) {
    // A thread that is left out of lulls would otherwise go on for ever, and its progress would hide a hang.
    if (std::chrono::steady_clock::now() > end) round_end.is_due = round_end.is_overdue = true;
    nap();
  }
  round_end.is_lull.store(false, std::memory_order_relaxed);
}

void race_until(Duration limit, RoundEnd& round_end, auto is_done) {
  const auto end = std::chrono::steady_clock::now() + limit;
  while (!is_done() && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(2ms);
    hold_lull(round_end);
  }
}

}  // namespace

Round::Round(std::uint64_t seed, unsigned index) : random{seed, index}, number{index} {
  stressed_runtime().vary_options(random);
  if (number % 2 == 0) signal_interval = 300us + Duration{random.below(700'000)};
}

Round::~Round() {
  for (; !endings_.empty(); endings_.pop_back()) endings_.back()();
  for (; disposes_of_classes && !classes_.empty(); classes_.pop_back()) {
    stressed_runtime().objc_disposeClassPair(classes_.back());
  }
}

std::string Round::class_name(std::string_view role) const { return fmt::format("{}_{:06}", role, number); }

Class Round::create_class(std::string_view role, Class superclass,
                          const std::vector<MethodDefinition>& methods) {
  if (superclass == Nil) superclass = stressed_runtime().class_above_roots();
  return classes_.emplace_back(stressed_runtime().create_class(class_name(role), superclass, methods));
}

void Round::add_threads(std::string_view role, unsigned count,
                        const std::function<void(RacingThread&)>& work) {
  while (count-- > 0) thread_plans_.push_back({&role_named(role), work, random.below(UINT64_MAX)});
}

void Round::run() {
  RoundEnd round_end{.unready = static_cast<unsigned>(thread_plans_.size())};
  std::latch started{std::ssize(thread_plans_) + 1};
  const auto run_thread = [&](const ThreadPlan& plan) {
    const Running running{*plan.role};
    stressed_runtime().enter_thread();
    RacingThread thread{round_end, *plan.role, plan.seed};
    started.arrive_and_wait();
    const Interruptions interruptions{signal_interval, when_interrupted};
    plan.work(thread);
  };
  std::vector<std::jthread> threads;
  // An exception must not escape. Unwinding would join the threads that have started, which are waiting for
  // the rest.
  try {
    for (const ThreadPlan& plan : thread_plans_) threads.emplace_back(run_thread, std::cref(plan));
  } catch (const std::system_error& error) {
    cannot_go_on(fmt::format("no thread could be started: {}", error.what()));
  }
  started.arrive_and_wait();

  race_until(kLength, round_end, [&] { return round_end.is_due.load(std::memory_order_relaxed); });
  round_end.is_due.store(true, std::memory_order_relaxed);
  race_until(kPatience, round_end, [&] { return round_end.unready.load(std::memory_order_relaxed) == 0; });
  round_end.is_overdue.store(true, std::memory_order_relaxed);
}

}  // namespace impel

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
// How much longer the others keep going, so that a thread that is short of processor time has company.
constexpr Duration kPatience = 400ms;

void wait_until(Duration limit, auto is_done) {
  const auto end = std::chrono::steady_clock::now() + limit;
  while (!is_done() && std::chrono::steady_clock::now() < end) std::this_thread::sleep_for(2ms);
}

}  // namespace

Round::Round(std::uint64_t seed, unsigned index) : random{seed, index}, number{index} {
  subject().vary_options(random);
  if (number % 2 == 0) signal_interval = 300us + Duration{random.below(700'000)};
}

Round::~Round() {
  for (; !endings_.empty(); endings_.pop_back()) endings_.back()();
  for (; disposes_of_classes && !classes_.empty(); classes_.pop_back()) {
    subject().objc_disposeClassPair(classes_.back());
  }
}

std::string Round::class_name(std::string_view role) const { return fmt::format("{}_{:06}", role, number); }

Class Round::create_class(std::string_view role, Class superclass,
                          const std::vector<MethodDefinition>& methods) {
  if (superclass == Nil) superclass = subject().class_above_roots();
  return classes_.emplace_back(subject().create_class(class_name(role), superclass, methods));
}

void Round::add_threads(std::string_view role, unsigned count, const std::function<void(Actor&)>& work) {
  while (count-- > 0) parts_.push_back({&role_named(role), work, random.below(UINT64_MAX)});
}

void Round::run() {
  Curtain curtain{.unready = static_cast<unsigned>(parts_.size())};
  std::latch started{std::ssize(parts_) + 1};
  const auto perform = [&](const Part& part) {
    const Running running{*part.role};
    subject().enter_thread();
    Actor actor{curtain, *part.role, part.seed};
    started.arrive_and_wait();
    const Interruptions interruptions{signal_interval};
    part.work(actor);
  };
  std::vector<std::jthread> threads;
  // An exception that got out would wait for the threads that have started, and they for the rest.
  try {
    for (const Part& part : parts_) threads.emplace_back(perform, std::cref(part));
  } catch (const std::system_error& error) {
    cannot_go_on(fmt::format("no thread could be started: {}", error.what()));
  }
  started.arrive_and_wait();

  wait_until(kLength, [&] { return curtain.is_due.load(std::memory_order_relaxed); });
  curtain.is_due.store(true, std::memory_order_relaxed);
  wait_until(kPatience, [&] { return curtain.unready.load(std::memory_order_relaxed) == 0; });
  curtain.is_overdue.store(true, std::memory_order_relaxed);
}

}  // namespace impel

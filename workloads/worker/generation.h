#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <vector>

#include "workloads/plan/plan.h"
#include "workloads/worker/library.h"
#include "workloads/worker/meter.h"
#include "workloads/worker/tokens.h"
#include "workloads/worker/watch.h"

namespace impel {

// A message, ready to send.
struct Send {
  void* receiver;  // an object, or for a `super` send its objc_super
  SEL selector;
  std::uint32_t answer;  // of the method's first version
  std::uint32_t watch;
};

// What every generation is built from.
struct Materials {
  const Library& library;
  const Plan& plan;
  std::vector<SEL> selectors;
  const Tokens* tokens = nullptr;  // if the sends are forwarded
  Class above_roots = Nil;
};

// A plan's classes and objects, built in the runtime. Building and disposing count on the caller's meter.
class Generation {
 public:
  Generation(const Materials& materials, std::uint64_t number, Meter& meter);
  // No thread may use it any more.
  void dispose(Meter& meter);

  // Of the tables below, which are not the runtime's.
  [[nodiscard]] std::uint64_t own_bytes() const;

  const std::uint64_t number;
  std::vector<Class> classes;  // each as in the plan
  std::vector<Send> sends;
  std::vector<Watch> watches;
  alignas(64) std::atomic<std::uint64_t> categories = 0;

 private:
  void build_classes(Meter& meter);
  void* make_receiver(const Plan::Message& message);

  const Materials& materials_;
  std::vector<id> objects_;
  std::deque<objc_super> supers_;
};

}  // namespace impel

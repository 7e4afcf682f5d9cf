// A category cannot be detached, so a run that keeps attaching them can bound its memory only by moving to a
// fresh set of classes, called a generation.
//
// 1. A thread uses a generation only while it holds a pointer from current().
// 2. A generation is disposed of after the last such pointer has gone, by a thread that calls
//    dispose_of_abandoned(): never by a sender, whose time is being measured.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "workloads/plan/plan.h"
#include "workloads/subject/library.h"
#include "workloads/subject/test_objects.h"
#include "workloads/subject/watch.h"
#include "workloads/worker/meter.h"

namespace impel {

// A message, ready to send.
struct Send {
  void* receiver;  // an object, or for a `super` send its objc_super
  SEL selector;
  std::uint32_t answer;  // of the method's first version
  std::uint32_t watch;
};

// A message, ready to be looked up and not called.
struct Lookup {
  id receiver;
  SEL selector;
  IMP method;
};

// What every generation is built from.
struct GenerationInputs {
  const Library& library;
  const Plan& plan;
  std::vector<SEL> selectors;
  const TestObjects* test_objects = nullptr;  // if the sends are forwarded
  Class above_roots = Nil;
};

// A plan's classes and objects, built in the runtime. Building and disposing count on the caller's meter.
class Generation {
 public:
  Generation(const GenerationInputs& inputs, std::uint64_t number, Meter& meter);
  // No thread may use it any more.
  void dispose(Meter& meter);

  // Of the tables below, which are not the runtime's.
  [[nodiscard]] std::uint64_t own_bytes() const;

  const std::uint64_t number;
  std::vector<Class> classes;  // each as in the plan
  std::vector<Send> sends;
  std::vector<Lookup> lookups;  // the same messages, if the plan is a replay
  std::vector<Watch> watches;
  alignas(64) std::atomic<std::uint64_t> categories = 0;

 private:
  void build_classes(Meter& meter);
  void add_message(const Plan::Message& message, void* receiver, SEL selector);
  void* make_receiver(const Plan::Message& message);

  const GenerationInputs& inputs_;
  std::vector<id> objects_;
  std::deque<objc_super> supers_;
};

class Generations {
 public:
  explicit Generations(const GenerationInputs& inputs) : inputs_{inputs} {}

  [[nodiscard]] std::shared_ptr<Generation> current() const;
  // Points `held` at the current generation, and returns whether it changed. If not, this costs one load.
  bool refresh(std::shared_ptr<Generation>& held) const {
    if (held && held->number == number_.load(std::memory_order_relaxed)) return false;
    held = current();
    return true;
  }

  // Builds the generation after `number` and makes it current. False, at once, if another thread is doing so
  // or has done so.
  bool renew(std::uint64_t number, Meter& meter);
  void dispose_of_abandoned(Meter& meter);

 private:
  const GenerationInputs& inputs_;
  alignas(64) std::atomic<std::uint64_t> number_ = 0;
  alignas(64) std::mutex building_;
  mutable std::mutex mutex_;  // guards the two below
  std::vector<std::unique_ptr<Generation>> abandoned_;
  std::shared_ptr<Generation> current_;
};

}  // namespace impel

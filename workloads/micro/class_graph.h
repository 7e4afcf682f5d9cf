// The benchmarks' classes: a root with 400 methods, 50 bases with 60 each, and leaves with 20 each. All
// selectors are distinct. Each leaf is sent 24 of them, 8 from each level, and the whole order is shuffled.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/subject/library.h"

namespace impel::micro {

struct Send {
  id receiver = nil;
  SEL selector = nullptr;
  std::uint32_t answer = 0;
};

// Sends each as compiled code would, and says whether all the answers were right.
[[nodiscard]] bool send_all(const Library& library, std::span<const Send> sends);

// Attaches a category of one method. Only Impel can.
void attach_method(const Library& library, Class cls, SEL selector, std::uint32_t body);

// A class name that this process has not used.
[[nodiscard]] std::string new_name();

class ClassGraph {
 public:
  static constexpr std::uint32_t kRootMethods = 400;
  static constexpr int kWarmingPasses = 12;

  // With one body, the jump to the method is always predicted, and only the lookup is left.
  enum class Bodies { distinct, one };

  [[nodiscard]] static bool fits_in(const Library& library, std::uint32_t leaves);

  // Chooses names and order, and takes all the memory that this object needs, without calling the runtime.
  ClassGraph(std::uint32_t leaves, Bodies bodies = Bodies::distinct);
  ClassGraph(ClassGraph&&) = default;
  ~ClassGraph();

  // Registers the selectors, and makes the classes and one instance of each leaf. Only the instances are ever
  // freed.
  void build(const Library& library);
  // Built, and sent to until even a policy that drops entries has stopped growing.
  [[nodiscard]] static ClassGraph warm(const Library& library, std::uint32_t leaves,
                                       Bodies bodies = Bodies::distinct);

  [[nodiscard]] Class root() const { return root_; }
  [[nodiscard]] std::span<const id> instances() const { return instances_; }
  [[nodiscard]] std::span<const Send> sends() const { return sends_; }
  [[nodiscard]] Send root_send(id receiver, std::uint32_t method) const {
    return {receiver, selectors_[method], answer_of(body_of(method))};
  }

 private:
  struct Message {
    std::uint32_t leaf;
    std::uint32_t method;
  };

  [[nodiscard]] std::uint32_t body_of(std::uint32_t method) const {
    return bodies_ == Bodies::one ? 0 : method % kMethodBodies;
  }

  Bodies bodies_;
  const Library* built_in_ = nullptr;
  std::vector<std::string> class_names_;     // the root, the bases, the leaves
  std::vector<std::string> selector_names_;  // in the same order
  std::vector<Message> order_;
  Class root_ = Nil;
  std::vector<SEL> selectors_;
  std::vector<id> instances_;
  std::vector<Send> sends_;
};

}  // namespace impel::micro

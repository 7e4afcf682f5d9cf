// The classes that senders send to: a chain from a root down, with leaves under its last link. They override
// each other's methods at random, so an answer from the wrong class shows.
#pragma once

#include <deque>

#include "workloads/stress/worker/checking_sender.h"
#include "workloads/stress/worker/round.h"

namespace impel {

// Methods that one thread changes together, from version to version.
struct MethodGroup {
  struct Slot {
    SEL selector;
    bool class_side;
    std::uint32_t first_body;

    [[nodiscard]] Class side_of(Class cls) const { return class_side ? isa_of(cls) : cls; }
    [[nodiscard]] IMP at(Watch::Version which) const { return implementation_of(first_body + which); }
  };

  // Calls make(version) for the next version, and marks the change's start and end for the senders' checks.
  void change(auto make) {
    watch.begin_change(++version);
    make(version);
    watch.end_change(version);
  }
  // Gives `cls` this version of each method, one by one.
  void define_in(Class cls, Watch::Version which) const;

  Watch watch;
  Watch::Version version = 0;
  std::vector<Slot> slots;
  std::vector<Message> messages;
};

class ClassTree {
 public:
  static constexpr unsigned kDepth = 4;

  struct Shape {
    unsigned leaves = 6;
    unsigned selectors = 24;  // of methods that never change
  };
  struct MethodGroupShape {
    std::string name;  // its selectors are this and a number
    unsigned methods = 1;
    unsigned class_methods = 0;
    unsigned defined_at = 0;  // links of the chain
    unsigned sent_from = defined_at;
    std::optional<std::uint32_t> first_body;  // of its first method; random if empty
  };
  // Between the first bodies of a group's methods.
  static constexpr std::uint32_t kBodySpacing = 509;

  // `prefix` sets a second tree of one round apart.
  ClassTree(Round& round, Shape shape, const std::string& prefix = "");
  ClassTree(const ClassTree&) = delete;
  ClassTree& operator=(const ClassTree&) = delete;
  ~ClassTree();

  [[nodiscard]] Class link(unsigned depth) const { return members_[depth].cls; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] id instance(std::size_t member) const { return members_[member].instance; }
  // Members are numbered from the root down. These are the messages whose methods never change.
  [[nodiscard]] std::span<const Message> stable_messages(std::size_t member) const {
    return members_[member].messages;
  }
  [[nodiscard]] const std::deque<MethodGroup>& groups() const { return groups_; }
  [[nodiscard]] std::vector<Message> shuffled_messages(Random& random) const;

  // Before the round runs.
  MethodGroup& add_group(const MethodGroupShape& shape);

 private:
  struct Member {
    Class cls;
    id instance;
    std::vector<Message> messages;
  };

  void add_member(const std::string& role, std::size_t parent, const std::vector<SEL>& selectors);

  Round& round_;
  std::vector<Member> members_;
  std::deque<MethodGroup> groups_;
};

// The same message, for an instance of another class or for that class.
[[nodiscard]] Message readdressed(Message message, id instance);

}  // namespace impel

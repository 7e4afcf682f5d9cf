// The classes to build and the messages to send, with the right answer to each, worked out without a runtime.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "workloads/scenario/scenario.h"
#include "workloads/trace/trace.h"

namespace impel {

struct Plan {
  static constexpr std::uint32_t kNoClass = Trace::kNoClass;

  struct Method {
    std::uint32_t selector = 0;
    std::uint16_t body = 0;
    bool class_side = false;
  };

  struct Class {
    std::string name;
    std::uint32_t superclass = kNoClass;  // comes earlier
    std::vector<Method> methods;
  };

  struct Message {
    std::uint32_t receiver = 0;
    Method method;            // that answers, until it is changed
    std::uint32_t watch = 0;  // that follows its changes; 0 if nothing changes it
  };

  // The methods that one attaching or swizzling thread changes, on every class of one level. No other thread
  // changes them. Version v of a method uses the body whose number is v more than that of its first body.
  struct Lane {
    std::size_t group = 0;
    bool is_category = false;
    std::vector<Method> methods;
    std::uint32_t first_class = 0;
    std::uint32_t classes = 0;
    std::uint32_t first_watch = 0;  // one for each class
  };

  std::vector<Class> classes;
  std::vector<std::string> selectors;
  std::vector<Message> messages;  // in order of first use, which makes reading them cheap
  std::vector<Lane> lanes;
  std::uint32_t watches = 1;
  SendKind kind = SendKind::plain;
  bool is_replay = false;  // of a trace, whose methods never change

  // Indexes into `messages`: one block for each phase, all of one size. A sender goes round a block until it
  // has made `phase_length` sends, and then on to the next. One spare entry follows, so that it may read
  // ahead.
  std::vector<std::uint32_t> order;
  std::size_t block_size = 0;
  std::uint64_t phase_length = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t pass_length = 0;  // the sends after which a block starts to repeat itself

  // The class whose cache, or whose metaclass's, a message goes through.
  [[nodiscard]] std::uint32_t searched_class(const Message& message) const {
    return kind == SendKind::super ? classes[message.receiver].superclass : message.receiver;
  }
};

[[nodiscard]] Plan plan_scenario(const Scenario& scenario, std::uint64_t seed);
[[nodiscard]] Plan plan_trace(Trace trace);

// Gives the order its final form, once it holds every send of its `blocks`.
void finish_order(Plan& plan, std::size_t blocks);

}  // namespace impel

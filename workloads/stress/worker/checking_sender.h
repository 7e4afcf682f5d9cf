#pragma once

#include <map>
#include <span>

#include "workloads/stress/worker/racing_thread.h"
#include "workloads/stress/worker/stressed_runtime.h"
#include "workloads/subject/watch.h"

namespace impel {

// For a method that never changes.
inline constinit const Watch kUnchanging;

// A send, and what must answer it: version v of the method is the body v places after `first_body`.
struct Message {
  id receiver;
  SEL selector;
  std::uint32_t first_body;
  const Watch* watch = &kUnchanging;
};

// Sends messages for one thread, and checks every answer against the guarantee.
class CheckingSender {
 public:
  explicit CheckingSender(Random& random) : random_{random} {}

  // In one of the ways that compiled code sends: objc_msgSend, objc_msg_lookup, or as to super.
  void send(std::span<const Message> messages);

 private:
  void send_by(auto dispatch, std::span<const Message> messages);
  // For an answer that is not plainly right. `before` was read just before the send.
  [[gnu::noinline]] void examine(const Message& message, Watch::State before, std::uint32_t answer);

  Random& random_;
  std::map<const Watch*, Watch::Version> newest_seen_;
};

}  // namespace impel

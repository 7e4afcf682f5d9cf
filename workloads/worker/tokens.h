#pragma once

#include <atomic>
#include <cstdint>

#include "workloads/worker/library.h"

namespace impel {

// Plain reference-counted objects, to be owners, values, locks and proxies. There is one Tokens in a process,
// since a method can find it only through a global.
class Tokens {
 public:
  struct Payload {
    std::atomic<bool> alive = true;
    bool* tombstone = nullptr;  // set to true by -dealloc
    id target = nil;            // of forwarding
    const void* home = nullptr;
    std::atomic<std::uint64_t> stamp = 0;
  };

  // With `forwards`, a token passes the messages it does not understand to its target.
  Tokens(const Library& library, bool forwards);

  [[nodiscard]] id create(bool* tombstone = nullptr) const;
  // The payload follows `isa`.
  static Payload& payload(id token) {
    return *reinterpret_cast<Payload*>(reinterpret_cast<Class*>(token) + 1);
  }

 private:
  Class class_;
};

}  // namespace impel

#pragma once

#include <atomic>
#include <cstdint>

#include "workloads/subject/library.h"

namespace impel {

// Plain reference-counted objects, to be owners, values, locks and proxies. There is one TestObjects in a
// process, since a method can find it only through a global.
class TestObjects {
 public:
  struct Payload {
    std::atomic<bool> alive = true;
    bool* tombstone = nullptr;  // set to true by -dealloc
    id target = nil;            // of forwarding
    const void* home = nullptr;
    std::atomic<std::uint64_t> stamp = 0;
  };

  // With `forwards`, a test object passes the messages it does not understand to its target.
  TestObjects(const Library& library, bool forwards);

  [[nodiscard]] id create(bool* tombstone = nullptr) const;
  // The payload follows `isa`.
  static Payload& payload(id object) {
    return *reinterpret_cast<Payload*>(reinterpret_cast<Class*>(object) + 1);
  }

 private:
  Class class_;
};

}  // namespace impel

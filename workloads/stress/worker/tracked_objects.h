// Reference-counted objects that notice being used after they die, dying twice, and never dying.
#pragma once

#include <vector>

#include "workloads/stress/worker/round.h"

namespace impel {

// Only one instance may exist at a time, since the methods find it through a global.
class TrackedObjects {
 public:
  enum class Kind {
    plain,
    overriding,  // has its own -retain and -release, which the runtime must send
    owner,       // is disposed of as it dies, which must release its associations
  };

  // What follows an object's isa.
  struct Payload {
    std::atomic<std::uint64_t> state;  // kAlive and the number of holders, or kDead
    const void* home;                  // where it was stored, to detect another object in its memory
    id property = nil;
    id weak_self = nil;  // if `is_weakly_held`, a weak reference that must read nil in -dealloc
    bool is_weakly_held = false;
  };

  // Says that this thread has been given a reference to an object, which must therefore stay alive.
  class Hold {
   public:
    // `source` names the call that gave it.
    Hold(id object, const void* home, const char* source);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    id object_;
    const char* source_;
  };

  explicit TrackedObjects(Round& round);
  TrackedObjects(const TrackedObjects&) = delete;
  TrackedObjects& operator=(const TrackedObjects&) = delete;
  // Checks that all have died.
  ~TrackedObjects();

  // With one reference, which is the caller's.
  [[nodiscard]] id create(Kind kind, const void* home = nullptr);

  static Payload& payload(id object) {
    return *reinterpret_cast<Payload*>(reinterpret_cast<Class*>(object) + 1);
  }

 private:
  static void dealloc(id self, SEL);

  std::array<Class, 3> classes_;  // by Kind
  // Dead objects stay here for a while before their memory is freed, so that a late use finds a dead object
  // and not a new one at the same address. Some rounds have no quarantine, and leave the detection to a
  // sanitizer.
  std::vector<std::atomic<id>> quarantine_;
  alignas(64) std::atomic<std::uint64_t> births_ = 0;
  alignas(64) std::atomic<std::uint64_t> deaths_ = 0;
};

// An autorelease pool.
class AutoreleasePool {
 public:
  AutoreleasePool() = default;
  AutoreleasePool(const AutoreleasePool&) = delete;
  AutoreleasePool& operator=(const AutoreleasePool&) = delete;
  ~AutoreleasePool() { stressed_runtime().objc_autoreleasePoolPop(pool_); }

 private:
  void* pool_ = stressed_runtime().objc_autoreleasePoolPush();
};

}  // namespace impel

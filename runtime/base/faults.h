// The seams through which test builds break the runtime on purpose, to show that `impel stress` notices.
// Without IMPEL_TEST_BUILD they are constants, and the shipped library holds none of this.
#pragma once

#include <cstddef>

namespace impel {

enum class Fault {
  kNone,
  kNoGracePeriod,
  kStaleFill,
  kSubclassesNotInvalidated,
  kCategoryInPieces,
  kGetWithoutRetain,
  kWeakLoadRace,
  kExchangeInTwoSteps,
  kWeakPinOutlivesMonitor,
  kNoMembarrier,
  kLostWakeUp,
  kMissWaitsForLock,
  kStampNotChecked,
  kWeakCacheNotCleared,
};

// The places where a pause makes a race likely.
enum class Window {
  kProbe,            // a reader has the table's address, and has not yet read a slot
  kFill,             // a miss has its answer, and has not yet cached it
  kPublish,          // a change has linked a class's methods, and not yet its metaclass's
  kAssociationGet,   // a get has unlocked, and not yet returned
  kAssociationPeek,  // a get has found its owner and key in a slot, and has not yet read the value
  kLastRelease,      // the count has reached zero, and weak references are not yet cleared
  kExchange,         // an exchange is about to store one of its two implementations
  kWeakUnpin,        // a weak load has left its monitor, and has not yet returned
  kMonitorSleep,     // a thread has found a monitor held, and has not yet asked to be woken
};

#ifdef IMPEL_TEST_BUILD
// Defined by the tests.
bool has_fault(Fault fault);
void widen(Window window);
void poison_table(void* table, size_t bytes);
// Whether to free what is retired at the first chance, and not in batches.
bool reclaims_eagerly();
#else
constexpr bool has_fault(Fault /*fault*/) { return false; }
inline void widen(Window /*window*/) {}
inline void poison_table(void* /*table*/, size_t /*bytes*/) {}
constexpr bool reclaims_eagerly() { return false; }
#endif

}  // namespace impel

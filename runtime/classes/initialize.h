// +initialize: once a class, superclass first, before its first message. Before that, another thread's
// message waits for the class's +load: the loader holds a LoadMonitor from before it sets kAwaitsLoad until
// it has cleared it.
#pragma once

#include "abi/layout.h"
#include "base/monitor.h"

namespace impel {

// There is one for the process.
class [[nodiscard]] LoadMonitor : public MonitorGuard {
 public:
  LoadMonitor();
};

void initialize_slowly(Class cls);

// Takes either class of a pair, and sets it up too. Waits if another thread is initialising it. On return the
// class has kInitialized, unless this thread is inside its +load or +initialize or a superclass's, or
// ThreadSanitizer is checking the program.
inline void initialize(Class cls) {
  if (!cls->has(kInitialized)) [[unlikely]]
    initialize_slowly(cls);
}

}  // namespace impel

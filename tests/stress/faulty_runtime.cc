// The test builds' side of runtime/base/faults.h. Each library is compiled with its own IMPEL_FAULT.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <random>

#include "base/faults.h"

namespace impel {
namespace {

// Ways to go wrong that need no seam of their own, to show that the supervisor reports them.
enum class Mishap { kNone, kLeak, kHang, kCrash };

constexpr Fault kFault = Fault::IMPEL_FAULT;
constexpr Mishap kMishap = Mishap::IMPEL_MISHAP;

void* volatile last_leaked;

// How many passes through a window there are for each pause.
constexpr unsigned rarity_of(Window window) {
  switch (window) {
    case Window::kProbe:
      return 512;
    case Window::kPublish:
    case Window::kExchange:
    case Window::kWeakUnpin:
    case Window::kMonitorSleep:
      return 4;
    default:
      return 32;
  }
}

}  // namespace

bool has_fault(Fault fault) { return fault == kFault; }

// The assembly pauses only briefly, so a table must be freed as soon as it is retired to be freed under it.
bool reclaims_eagerly() { return IMPEL_REAL_ASSEMBLY; }

void widen(Window window) {
  if (window == Window::kLastRelease && kMishap == Mishap::kCrash) std::abort();
  while (window == Window::kLastRelease && kMishap == Mishap::kHang) pause();

  thread_local std::minstd_rand random(gettid());
  if (random() % rarity_of(window) != 0) return;
  const int saved = errno;
  constexpr timespec kPause{0, 20'000};
  nanosleep(&kPause, nullptr);
  errno = saved;
}

// A late reader follows a slot to no method at all, and crashes.
void poison_table(void* table, size_t bytes) {
  std::memset(table, 0xdb, bytes);
  if (kMishap == Mishap::kLeak) last_leaked = std::malloc(bytes);
}

}  // namespace impel

// What the statements @synchronized and for-in call.
#include <objc/objc-sync.h>
#include <objc/runtime.h>

#include "abi/object.h"
#include "abi/rules.h"
#include "base/fatal.h"
#include "base/monitor.h"

using namespace impel;

namespace {

constinit std::atomic<void (*)(id)> mutation_handler{nullptr};

// A checker orders threads by an address in memory. Small objects have none, so they share one.
const void* address_for_checker(id object) {
  return tag_of(object) == 0 ? static_cast<const void*>(object) : &impel_small_object_classes;
}

}  // namespace

int objc_sync_enter(id object) {
  if (object == nullptr) return OBJC_SYNC_SUCCESS;
  enter_monitor(object);
  if (has_checker()) happens_after(address_for_checker(object));
  return OBJC_SYNC_SUCCESS;
}

int objc_sync_exit(id object) {
  if (object == nullptr) return OBJC_SYNC_SUCCESS;
  if (has_checker()) happens_before(address_for_checker(object));
  return exit_monitor(object) ? OBJC_SYNC_SUCCESS : OBJC_SYNC_NOT_OWNING_THREAD_ERROR;
}

IMPEL_API void objc_setEnumerationMutationHandler(void (*handler)(id collection)) {
  mutation_handler.store(handler, std::memory_order_release);
}

// Weak, so that a Foundation's definition wins in a static link as it does in a dynamic one.
__attribute__((weak)) void objc_enumerationMutation(id collection) {
  if (auto handler = mutation_handler.load(std::memory_order_acquire)) {
    handler(collection);
    if (rules::kMutationHandlerMayReturn) return;
  }
  fatal("an instance of %s changed while it was being enumerated", object_getClassName(collection));
}

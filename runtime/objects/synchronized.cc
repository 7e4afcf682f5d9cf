// @synchronized.
#include <objc/objc-sync.h>

#include "base/monitor.h"

int objc_sync_enter(id object) {
  if (object != nullptr) impel::enter_monitor(object);
  return OBJC_SYNC_SUCCESS;
}

int objc_sync_exit(id object) {
  return object == nullptr || impel::exit_monitor(object) ? OBJC_SYNC_SUCCESS
                                                          : OBJC_SYNC_NOT_OWNING_THREAD_ERROR;
}

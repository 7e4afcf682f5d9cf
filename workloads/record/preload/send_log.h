// The log of this process's sends. Any thread may call these.
#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace impel {

// The runtimes' own types, which are only ever handed back to them.
using Class = struct OpaqueClass*;
using Selector = const struct OpaqueSelector*;

// `cls` is where the search starts: a metaclass for a class method. A null `implementer` is searched for.
void log_send(Class cls, Selector selector, Class implementer);

// Called before a class is freed, since its address may then come to mean another.
void forget_classes();

// The runtime's definition of a function, which this library may be standing in for.
template <typename Function>
Function* runtime_function(const char* name) {
  void* function = dlsym(RTLD_NEXT, name);
  // RTLD_NEXT does not see a runtime that came with a plug-in.
  for (const char* library : {"libobjc.so.4", "libobjc.so.4.6", "libimpel.so"}) {
    if (function != nullptr) break;
    if (void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD)) function = dlsym(handle, name);
  }
  return reinterpret_cast<Function*>(function);
}

}  // namespace impel

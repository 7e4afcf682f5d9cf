// What this runtime has, and the calls that exist only to say that it lacks something.
#include <objc/capabilities.h>
#include <objc/developer.h>
#include <objc/hooks.h>

#include <cerrno>
#include <cstdio>

IMP (*_objc_selector_type_mismatch2)(Class, SEL, objc_slot2*) = nullptr;
objc_slot* (*_objc_selector_type_mismatch)(Class, SEL, objc_slot*) = nullptr;

int objc_test_capability(int capability) {
  switch (capability) {
    case OBJC_CAP_EXCEPTIONS:
    case OBJC_CAP_SYNCRONIZE:
    case OBJC_CAP_PROPERTIES:
    case OBJC_CAP_PROPERTY_INTROSPECTION:
    case OBJC_CAP_OPTIONAL_PROTOCOLS:
    case OBJC_CAP_NONFRAGILE_IVARS:
    case OBJC_UNIFIED_EXCEPTION_MODEL:
    case OBJC_CAP_REGISTERED_COMPATIBILITY_ALIASES:
    case OBJC_CAP_ARC:
    case OBJC_CAP_ASSOCIATED_REFERENCES:
    case OBJC_CAP_SMALL_OBJECTS:
    case OBJC_CAP_PROTOTYPES:
    case OBJC_ARC_AUTORELEASE_DEBUG:
      return 1;
    default:
      return 0;
  }
}

int objc_registerTracingHook(SEL, objc_tracing_hook) { return ENOTSUP; }

void objc_setDeveloperMode_np(objc_developer_mode_np mode) {
  if (mode == objc_developer_mode_developer) {
    std::fputs("impel: there is no developer mode: a class never replaces another of its name\n", stderr);
  }
}

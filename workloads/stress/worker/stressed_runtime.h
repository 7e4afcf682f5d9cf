// The runtime under stress, with the functions that only stress scenarios call.
#pragma once

#include "workloads/plan/random.h"
#include "workloads/subject/library.h"

namespace impel {

class StressedRuntime : public Library {
 public:
  // Throws InputError.
  explicit StressedRuntime(const std::string& path);

  [[nodiscard]] SEL selector(const std::string& name) const { return sel_registerName(name.c_str()); }
  [[nodiscard]] MethodDefinition method(const char* name, auto* function, const char* types,
                                        bool class_side = false) const {
    return {selector(name), function_cast<IMP>(function), class_side, types};
  }
  [[nodiscard]] bool counts_references() const { return objc_retain && objc_autoreleasePoolPush; }
  [[nodiscard]] bool can_dispose_of_classes() const { return !limitation(Role::classes); }

  // These two change an option only if the runtime has it, and its environment variable does not pin it.
  void prefer(impel_option option, const std::string& value) const;
  void vary_options(Random& random) const;

#define IMPEL_IMPORT(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name))
  IMPEL_IMPORT(class_getName);
  IMPEL_IMPORT(class_isMetaClass);
  IMPEL_IMPORT(class_setSuperclass);
  IMPEL_IMPORT(sel_getName);
  IMPEL_IMPORT(objc_copyWeak);
  IMPEL_IMPORT(objc_storeWeak);
  IMPEL_IMPORT(objc_release_fast_np);
  IMPEL_IMPORT(objc_retain_fast_np);
  IMPEL_IMPORT(object_getRetainCount_np);
  IMPEL_IMPORT(objc_removeAssociatedObjects);
#undef IMPEL_IMPORT
  // Only compilers call these, so no header declares them.
  id (*objc_getProperty)(id, SEL, ptrdiff_t, BOOL atomic) =
      reinterpret_cast<decltype(objc_getProperty)>(symbol("objc_getProperty"));
  void (*objc_setProperty)(id, SEL, ptrdiff_t, id, BOOL atomic, BOOL copy) =
      reinterpret_cast<decltype(objc_setProperty)>(symbol("objc_setProperty"));
};

// A process has only one stressed runtime, since the methods find it through a global.
void load_stressed_runtime(const std::string& path);
const StressedRuntime& stressed_runtime();

}  // namespace impel

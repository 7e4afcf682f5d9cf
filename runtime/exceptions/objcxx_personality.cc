// Objective-C++ frames are C++ frames whose handlers may also name Objective-C types. The C++ runtime does
// the work, and asks the type_info objects below whether they catch.
#include <atomic>

#include "exceptions/throw.h"

extern "C" _Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, uint64_t, _Unwind_Exception*,
                                                    _Unwind_Context*);

// The compiler emits an instance for each class that a handler names, so it fixes this type's name.
namespace gnustep::libobjc {

struct __attribute__((visibility("default"))) __objc_class_type_info : std::type_info {
  ~__objc_class_type_info() override;

  // `id` is a pointer type, so `value` holds the object itself and not its address.
  bool __do_catch(const std::type_info* thrown, void** value, unsigned) const override {
    if (*thrown != typeid(id)) return false;
    return !*name() || impel::exceptions::class_matches(object_getClass(static_cast<id>(*value)), name());
  }
};

__objc_class_type_info::~__objc_class_type_info() = default;

}  // namespace gnustep::libobjc

// The type of a handler for `id` is an instance with an empty name. type_info has no constant constructor,
// so it is laid out by hand, as the compiler does for the others: the third word of the vtable, then the
// name.
extern const void* const kClassTypeInfoVtable[] asm("_ZTVN7gnustep7libobjc22__objc_class_type_infoE");
IMPEL_API const void* const __objc_id_type_info[2] = {&kClassTypeInfoVtable[2], ""};

using namespace impel::exceptions;

IMPEL_API _Unwind_Reason_Code __gnustep_objcxx_personality_v0(int version, _Unwind_Action phase,
                                                              uint64_t exception_class,
                                                              _Unwind_Exception* exception,
                                                              _Unwind_Context* frame) {
  // A @finally ends by calling the unwinder directly. The C++ runtime would then destroy the exception in
  // flight, and the compiler has no code for finding that nothing catches it. So the throw starts again here.
  if (mark_rethrown(exception) && (phase & _UA_SEARCH_PHASE)) resume_throwing(exception);
  return __gxx_personality_v0(version, phase, exception_class, exception, frame);
}

int objc_set_apple_compatible_objcxx_exceptions(int by_class) {
  static constinit std::atomic<int> setting = 1;
  return setting.exchange(by_class);
}

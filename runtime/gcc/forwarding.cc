// What happens to a message that no method answers, when no Foundation has set __objc_msg_forward2 or when
// that declines: __objc_msg_forward is asked, then the receiver gets -forward:: or -doesNotRecognize:.
#include <objc/encoding.h>

#include "base/fatal.h"
#include "dispatch/forwarding.h"
#include "selectors/selectors.h"

IMPEL_API IMP (*__objc_msg_forward)(SEL selector);
IMP (*__objc_msg_forward)(SEL selector);

// In forward_entry.S. The second is for a method whose first argument is the address for its result.
extern "C" id impel_gcc_forward_entry(id receiver, SEL selector, ...);
extern "C" id impel_gcc_forward_entry_stret(id receiver, SEL selector, ...);

namespace {

bool has_result_address_first([[maybe_unused]] SEL selector) {
#ifdef __x86_64__
  const char* type = objc_skip_type_qualifiers(sel_getType_np(selector));
  return type != nullptr && (*type == _C_STRUCT_B || *type == _C_UNION_B) &&
         objc_sizeof_type(type) > 2 * sizeof(void*);
#else
  return false;
#endif
}

template <typename... Arguments>
bool send_if_understood(id receiver, impel::Known name, void*& result, Arguments... arguments) {
  SEL selector = impel::known(name);
  if (class_respondsToSelector(receiver->isa, selector) == NO) return false;
  IMP imp = class_getMethodImplementation(receiver->isa, selector);
  result = reinterpret_cast<void* (*)(id, SEL, Arguments...)>(imp)(receiver, selector, arguments...);
  return true;
}

}  // namespace

// `arguments` is for __builtin_apply(). Returns what that gave -forward::, or null for a result of zero.
extern "C" void* impel_gcc_forward(id receiver, SEL selector, void* arguments) {
  void* result = nullptr;
  if (receiver == nullptr ||
      send_if_understood(receiver, impel::Known::kForward, result, selector, arguments))
    return result;
  if (send_if_understood(receiver, impel::Known::kDoesNotRecognize, result, selector)) return nullptr;
  impel::fatal("%c[%s %s]: unrecognized selector sent to %p", receiver->isa->has(impel::kMeta) ? '+' : '-',
               receiver->isa->name, sel_getName(selector), static_cast<void*>(receiver));
}

IMP impel::last_forwarder(SEL selector) {
  if (IMP imp = __objc_msg_forward != nullptr ? __objc_msg_forward(selector) : nullptr) return imp;
  return has_result_address_first(selector) ? impel_gcc_forward_entry_stret : impel_gcc_forward_entry;
}

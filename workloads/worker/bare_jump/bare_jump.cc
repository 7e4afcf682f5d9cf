// The least that any objc_msgSend can do: be called in a shared library, load a method and jump to it.
// The "selector" is the address of the method's pointer.
#include <cstdint>
#include <cstring>

struct objc_object;
struct objc_selector;
using Method = std::uint32_t (*)(objc_object*, objc_selector*);

extern "C" [[gnu::visibility("default"), gnu::aligned(64)]] std::uint32_t impel_bare_jump(
    objc_object* self, objc_selector* selector) {
  return (*reinterpret_cast<Method*>(selector))(self, selector);
}

// The same without the jump, for a replay. It has the real function's type, which a sanitizer checks.
using Imp = objc_object* (*)(objc_object*, objc_selector*, ...);
extern "C" [[gnu::visibility("default"), gnu::aligned(64)]] Imp objc_msg_lookup(objc_object*,
                                                                                objc_selector* selector) {
  Imp method = nullptr;
  std::memcpy(static_cast<void*>(&method), selector, sizeof method);
  return method;
}

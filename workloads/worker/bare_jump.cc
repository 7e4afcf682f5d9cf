// The least that any objc_msgSend can do: be called in a shared library, load a method and jump to it.
// The "selector" is the address of the method's pointer.
#include <cstdint>

using Method = std::uint32_t (*)(void*, void*);

extern "C" [[gnu::visibility("default"), gnu::aligned(64)]] std::uint32_t impel_bare_jump(void* self,
                                                                                          void* selector) {
  return (*static_cast<Method*>(selector))(self, selector);
}

#include "exceptions/cxx_abi.h"

#include <cxxabi.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <exception>

// Both C++ runtimes export these, but their headers do not both declare them.
#pragma GCC visibility push(default)
#ifndef __GLIBCXX__
namespace __cxxabiv1 {
extern "C" void* __cxa_get_globals();
}
#endif
std::terminate_handler current_unexpected_handler() asm("_ZSt14get_unexpectedv");
extern const char kPointerBaseTypeInfo[] asm("_ZTIN10__cxxabiv117__pbase_type_infoE");
#pragma GCC visibility pop

namespace impel::exceptions {
namespace {

// "CLNGC++", then a zero. In both runtimes, the class of a dependent exception ends in a one instead.
constexpr uint64_t kLlvmClass = 0x434c4e47432b2b00;

constinit std::atomic<uint64_t> native_class{0};
constinit std::atomic<_Unwind_Exception_Cleanup_Fn> native_cleanup{nullptr};

// Throws and catches one exception, to see how the C++ runtime fills it in. Asking by name would not do:
// a function that an older libc++abi lacks would be found in libstdc++.
__attribute__((noinline)) uint64_t learn_native_class() {
  struct Sample {};
  try {
    throw Sample{};
  } catch (const Sample& sample) {
    const _Unwind_Exception* exception = reinterpret_cast<const _Unwind_Exception*>(&sample) - 1;
    native_cleanup.store(exception->exception_cleanup, std::memory_order_relaxed);
    native_class.store(exception->exception_class, std::memory_order_release);
    return exception->exception_class;
  }
}

uint64_t cxx_class() {
  const uint64_t learnt = native_class.load(std::memory_order_acquire);
  return learnt != 0 ? learnt : learn_native_class();
}

bool is_llvm() { return cxx_class() == kLlvmClass; }

// Each runtime has two more words in front of a CxxException. libstdc++ counts references in the first, and
// libc++abi in the second.
uintptr_t* words_before(CxxException* record) { return reinterpret_cast<uintptr_t*>(record) - 2; }

// The type of a thrown object. It has the name of typeid(id), so C++ catches it as an `id`. But it is a bare
// __pbase_type_info and no __pointer_type_info, so neither runtime converts it for `catch (void*)`. The two
// declare those classes differently, and so it is laid out by hand.
struct ThrownTypeVtable {
  ptrdiff_t offset_to_top = 0;
  const void* dynamic_type = kPointerBaseTypeInfo;
  const void* destructors[2]{};
  // libstdc++ asks these of a thrown type. libc++abi calls none of them.
  bool (*is_pointer)() = [] { return true; };
  bool (*is_function)() = [] { return false; };
  bool (*catches)() = [] { return false; };
  bool (*converts_to_base)() = [] { return false; };
};
constexpr ThrownTypeVtable kThrownTypeVtable;

struct ThrownType {
  const void* vtable = &kThrownTypeVtable.destructors;
  const char* name = "P11objc_object";
  unsigned flags = 0x8;  // "points to an incomplete type", which has libc++abi compare names, not addresses
  const std::type_info* pointee = &typeid(objc_object);
};
constexpr ThrownType kThrownType;

}  // namespace

CxxThreadState& cxx_thread_state() { return *reinterpret_cast<CxxThreadState*>(abi::__cxa_get_globals()); }

_Unwind_Exception* innermost_caught() {
  auto* caught = static_cast<uintptr_t*>(cxx_thread_state().caught);
  if (caught == nullptr) return nullptr;
  // libc++abi points at the two words in front.
  return &reinterpret_cast<CxxException*>(is_llvm() ? caught + 2 : caught)->unwind;
}

bool is_cxx(const _Unwind_Exception* exception) { return (exception->exception_class & ~1) == cxx_class(); }

_Unwind_Exception* new_exception(id object) {
  const uint64_t exception_class = cxx_class();
  auto* value = static_cast<id*>(abi::__cxa_allocate_exception(sizeof(id)));  // with a zeroed record
  *value = object;
  CxxException* record = reinterpret_cast<CxxException*>(value) - 1;
  words_before(record)[is_llvm() ? 1 : 0] = 1;
  record->type = reinterpret_cast<const std::type_info*>(&kThrownType);
  record->unexpected_handler = current_unexpected_handler();
  record->terminate_handler = std::get_terminate();
  record->unwind.exception_class = exception_class;
  record->unwind.exception_cleanup = native_cleanup.load(std::memory_order_relaxed);
  return &record->unwind;
}

id* thrown_object(_Unwind_Exception* exception) {
  if (!is_cxx(exception)) return nullptr;
  void* value = exception + 1;
  // A dependent record points at the original's value: libc++abi's from before `type`, libstdc++'s from it.
  if (exception->exception_class != cxx_class())
    value = reinterpret_cast<void**>(cxx_record(exception))[is_llvm() ? -1 : 0];
  return is_object_type(*(static_cast<CxxException*>(value) - 1)->type) ? static_cast<id*>(value) : nullptr;
}

bool is_object_type(const std::type_info& type) { return std::strcmp(type.name(), kThrownType.name) == 0; }

// libstdc++ offers a thrown pointer itself, and libc++abi its address.
id offered_object(void* value) { return is_llvm() ? *static_cast<id*>(value) : static_cast<id>(value); }

void* begin_cxx_catch(_Unwind_Exception* exception) { return abi::__cxa_begin_catch(exception); }

void end_cxx_catch() { abi::__cxa_end_catch(); }

}  // namespace impel::exceptions

#include "base/sanitizer.h"

#include <array>

// Each is null unless the process has that sanitizer's library.
#define IMPEL_IF_PRESENT extern "C" __attribute__((weak, visibility("default")))
IMPEL_IF_PRESENT void __tsan_acquire(void* address);
IMPEL_IF_PRESENT void __tsan_release(void* address);
IMPEL_IF_PRESENT void __tsan_write8_pc(void* address, void* caller);
IMPEL_IF_PRESENT void AnnotateIgnoreWritesBegin(const char* file, int line);
IMPEL_IF_PRESENT void AnnotateIgnoreWritesEnd(const char* file, int line);
IMPEL_IF_PRESENT void __asan_store8(uintptr_t address);
IMPEL_IF_PRESENT void __asan_poison_memory_region(const volatile void* start, size_t bytes);
IMPEL_IF_PRESENT void __asan_handle_no_return();
IMPEL_IF_PRESENT void __lsan_register_root_region(const void* start, size_t bytes);
IMPEL_IF_PRESENT void __lsan_unregister_root_region(const void* start, size_t bytes);

namespace impel {

constinit Checker active_checker = Checker::kNone;

namespace {

// The numbers are those of <valgrind/valgrind.h> and <valgrind/memcheck.h>, which promise never to change
// them. Not including those lets a library that was built without Valgrind run under it.
enum class ValgrindRequest : uintptr_t {
  kRunningOnValgrind = 0x1001,
  kMallocLikeBlock = 0x1301,
  kFreeLikeBlock = 0x1302,
  kMakeNoAccess = 0x4d430000,
  kGetValidityBits = 0x4d430008,
};

// Valgrind recognises these instructions, which on a processor do nothing. Zero if no tool answers.
uintptr_t ask_valgrind(ValgrindRequest request, const void* address, uintptr_t second = 0,
                       uintptr_t third = 0, uintptr_t fourth = 0) {
  const std::array<uintptr_t, 6> words{static_cast<uintptr_t>(request), reinterpret_cast<uintptr_t>(address),
                                       second, third, fourth};
#ifdef __x86_64__
  uintptr_t answer = 0;
  asm volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
               : "+d"(answer)
               : "a"(words.data())
               : "cc", "memory");
#else
  register uintptr_t answer asm("x3") = 0;
  register const uintptr_t* arguments asm("x4") = words.data();
  asm volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61; orr x10, x10, x10"
               : "+r"(answer)
               : "r"(arguments)
               : "cc", "memory");
#endif
  return answer;
}

// False if the word is out of bounds, if any bit of it is uninitialised, or if Memcheck is not running.
bool memcheck_accepts(const void* word) {
  constexpr uintptr_t kSuccess = 1;
  uint64_t undefined_bits = 0;
  return ask_valgrind(ValgrindRequest::kGetValidityBits, word, reinterpret_cast<uintptr_t>(&undefined_bits),
                      sizeof undefined_bits) == kSuccess &&
         undefined_bits == 0;
}

}  // namespace

void find_checker() {
#ifndef IMPEL_CHECKED
  const uint64_t initialised = 0;
  if (__tsan_acquire != nullptr) {
    active_checker = Checker::kThreadSanitizer;
  } else if (__asan_store8 != nullptr) {
    active_checker = Checker::kAddressSanitizer;
  } else if (memcheck_accepts(&initialised)) {
    active_checker = Checker::kMemcheck;
  }
#endif
}

bool is_heap_checked() {
  return __tsan_acquire != nullptr || __lsan_register_root_region != nullptr ||
         ask_valgrind(ValgrindRequest::kRunningOnValgrind, nullptr) != 0;
}

void checker::happens_before(const void* address) noexcept {
  if (active_checker == Checker::kThreadSanitizer) __tsan_release(const_cast<void*>(address));
}

void checker::happens_after(const void* address) noexcept {
  if (active_checker == Checker::kThreadSanitizer) __tsan_acquire(const_cast<void*>(address));
}

void checker::count_will_drop(const void* count) noexcept {
  // This reports one release too many as a use after free.
  if (active_checker == Checker::kAddressSanitizer) __asan_store8(reinterpret_cast<uintptr_t>(count));
  happens_before(count);
}

void checker::program_writes(void* word, void* caller) noexcept {
  if (active_checker == Checker::kAddressSanitizer) __asan_store8(reinterpret_cast<uintptr_t>(word));
  if (active_checker == Checker::kThreadSanitizer) __tsan_write8_pc(word, caller);
}

void checker::object_allocated(void* object, size_t bytes, const void* block_end) noexcept {
  const char* padding = static_cast<char*>(object) + bytes;
  const size_t padding_bytes = static_cast<const char*>(block_end) - padding;
  if (active_checker == Checker::kAddressSanitizer) __asan_poison_memory_region(padding, padding_bytes);
  if (active_checker != Checker::kMemcheck) return;
  // Memcheck's search for leaks passes over a block from malloc that has such a block inside it.
  ask_valgrind(ValgrindRequest::kMallocLikeBlock, object, bytes, /*red zone*/ 0, /*zeroed*/ 1);
  ask_valgrind(ValgrindRequest::kMakeNoAccess, padding, padding_bytes);
}

void checker::object_will_be_freed(void* object) noexcept {
  if (active_checker == Checker::kMemcheck) ask_valgrind(ValgrindRequest::kFreeLikeBlock, object);
}

bool checker::is_poisoned(const void* word) noexcept {
  return active_checker == Checker::kMemcheck && !memcheck_accepts(word);
}

void checker::ignore_accesses(bool ignore) noexcept {
  // ThreadSanitizer takes these to mean reads as well.
  if (active_checker == Checker::kThreadSanitizer)
    (ignore ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}

void holds_heap_pointers(const void* start, size_t bytes) {
  if (__lsan_register_root_region != nullptr) __lsan_register_root_region(start, bytes);
}

void stops_holding_heap_pointers(const void* start, size_t bytes) {
  if (__lsan_unregister_root_region != nullptr) __lsan_unregister_root_region(start, bytes);
}

void frames_will_be_abandoned() {
  if (__asan_handle_no_return != nullptr) __asan_handle_no_return();
}

}  // namespace impel

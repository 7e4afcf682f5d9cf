// Impel with one deliberate fault, named by IMPEL_TEST_FAULT, to show that a worker notices a wrong runtime.
// Whatever is not defined here is found in libimpel.so, which this library is linked to.
#include <dlfcn.h>
#include <fcntl.h>
#include <impel/category.h>
#include <objc/objc-arc.h>
#include <objc/runtime.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

bool has_fault(std::string_view name) {
  static const char* const fault = std::getenv("IMPEL_TEST_FAULT");
  return fault && fault == name;
}

void hang() {
  for (;;) pause();
}

void crash() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL);  // a sanitizer's handler would turn it into an exit code
  std::raise(SIGSEGV);
}

[[gnu::constructor]] void on_load() {
  constexpr int kTestsSocket = 100;
  if (has_fault("exit-if-socket-inherited") && fcntl(kTestsSocket, F_GETFD) != -1) _exit(9);
}

}  // namespace

BOOL class_addMethod(Class cls, SEL name, IMP implementation, const char* types) {
  static IMP previous = implementation;
  if (has_fault("hang-in-set-up")) hang();
  if (has_fault("wrong-method") && std::strcmp(sel_getName(name), "method3") == 0) implementation = previous;
  return REAL(class_addMethod)(cls, name, implementation, types);
}

bool impel_attach_categories(Class cls, const impel_category* categories, size_t count) {
  if (has_fault("lost-category")) return true;
  if (has_fault("crash")) crash();
  if (has_fault("exit")) _exit(7);
  if (has_fault("hang")) hang();
  if (has_fault("freeze")) std::raise(SIGSTOP);
  if (has_fault("slow")) usleep(50'000);
  if (has_fault("leak")) {
    constexpr size_t kLeak = 1 << 20;
    [[maybe_unused]] static void* volatile kept;
    kept = std::memset(std::malloc(kLeak), 1, kLeak);
  }
  if (has_fault("category-in-pieces")) {
    impel_category piece = *categories;
    piece.class_method_count = 0;
    REAL(impel_attach_categories)(cls, &piece, 1);
    usleep(5'000);
  }
  return REAL(impel_attach_categories)(cls, categories, count);
}

void method_exchangeImplementations(Method first, Method second) {
  if (!has_fault("lost-swizzle")) REAL(method_exchangeImplementations)(first, second);
}

void objc_setAssociatedObject(id owner, const void* key, id value, objc_AssociationPolicy policy) {
  if (has_fault("lost-association") && value && objc_getAssociatedObject(owner, key)) return;
  if (has_fault("immortal-association")) objc_retain(value);
  REAL(objc_setAssociatedObject)(owner, key, value, policy);
}

id objc_initWeak(id* reference, id object) {
  if (has_fault("strong-weak")) objc_retain(object);
  return REAL(objc_initWeak)(reference, object);
}

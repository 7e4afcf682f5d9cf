#include "profile/addresses.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>

#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// A function keeps the name of the first method that it was, whatever is swizzled or disposed of later.
struct NamedFunction {
  const void* start;
  shared::Number cls;
  uint32_t selector_key : 31;
  uint32_t is_class_method : 1;
};

constinit ReadMostlyTable<const NamedFunction*> named_functions;
constinit ReadMostlyTable<Class> class_addresses;

uint32_t short_hash(const void* address) { return hash_address(address) >> 32; }

const NamedFunction* named_function_at(const void* start) {
  return named_functions.find(short_hash(start),
                              [start](const NamedFunction* each) { return each->start == start; });
}

bool has_class_address(const void* address) {
  return class_addresses.find(short_hash(address), [address](Class cls) { return cls == address; }) !=
         nullptr;
}

const link_map* image_at(void* address) {
#ifdef DLFO_STRUCT_HAS_EH_DBASE  // from glibc 2.35; unlike dladdr1(), it never waits for a dlopen()
  dl_find_object found;
  return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : nullptr;
#else
  Dl_info unused;
  void* image = nullptr;
  return dladdr1(address, &unused, &image, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(image) : nullptr;
#endif
}

// The program itself has no name in the dynamic linker's list.
__attribute__((noinline)) shared::Number number_of_program() {
  static constinit std::atomic<shared::Number> number{0};
  if (number == 0) {
    char path[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    number = sends_file.sends->texts.number_of({path, static_cast<size_t>(std::max<ssize_t>(length, 0))});
  }
  return number;
}

shared::Number number_of_function(void* start) {
  const link_map* image = image_at(start);
  if (image == nullptr) return 0;
  const shared::Number path =
      *image->l_name == '\0' ? number_of_program() : sends_file.sends->texts.number_of(image->l_name);
  if (path == 0) return 0;
  return sends_file.sends->functions.number_of(path, reinterpret_cast<uintptr_t>(start) - image->l_addr);
}

}  // namespace

void note_class(Class cls) {
  class_addresses.insert(short_hash(cls), cls);
  for (Class each : {cls, cls->isa}) {
    for (MethodList* list = each->methods.load(std::memory_order_relaxed); list != nullptr; list = list->next)
      note_methods(each, *list);
  }
}

void note_methods(Class cls, MethodList& list) {
  shared::Number number = 0;
  for (const objc_method& method : list.items()) {
    const auto* start = reinterpret_cast<const void*>(method.imp.load(std::memory_order_relaxed));
    if (named_function_at(start) != nullptr) continue;
    if (number == 0) number = number_of_class(cls);
    named_functions.insert(short_hash(start), pool_new<NamedFunction>(nullptr, start, number,
                                                                      method.selector->key, cls->has(kMeta)));
  }
}

void forget_class_address(Class cls) {
  if (has_class_address(cls)) class_addresses.erase(short_hash(cls), cls);
}

bool is_class_address(const void* address) {
  const ReadSection section;
  return has_class_address(address);
}

shared::Source caller_at(const void* return_address) {
  using Kind = shared::Source::Kind;
  // The tables for exceptions say where each function starts, and `strip` leaves them in.
  void* start = _Unwind_FindEnclosingFunction(const_cast<void*>(return_address));
  if (start == nullptr) start = const_cast<void*>(return_address);
  const NamedFunction* method = nullptr;
  {
    const ReadSection section;
    method = named_function_at(start);
  }
  const shared::Number number = method != nullptr
                                    ? number_of_message(method->cls, method->is_class_method != 0,
                                                        untyped_selector(method->selector_key))
                                    : number_of_function(start);
  if (number == 0) return {};
  return {method != nullptr ? Kind::kMethod : Kind::kFunction, number};
}

}  // namespace impel

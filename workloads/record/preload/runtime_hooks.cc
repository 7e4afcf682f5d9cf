// The runtime functions that libimpel-record.so stands in for. GCC's runtime sends through two of them.
// Programs built for libobjc2 send through assembly, so they run on Impel, which reports each send itself.
#include <atomic>

#include "workloads/record/preload/ledger.h"
#include "workloads/record/preload/send_log.h"

namespace {

using impel::Class;
using impel::runtime_function;
using impel::Selector;

struct Object {
  Class isa;
};

struct Super {
  Object* receiver;
  Class superclass;
};

std::atomic<bool> observing_impel;
std::atomic<bool> version_2_abi;

// Only GCC's lookups are logged here: in the other ABI they are a small part of the sends.
bool is_gcc_object(const Object* receiver) {
  return receiver != nullptr && !observing_impel && !version_2_abi;
}

[[gnu::constructor]] void observe_impel() {
  if (observing_impel || impel::ledger() == nullptr) return;
  using Observer = void(Class, Selector, Class, void*);
  auto* set_observer = runtime_function<void(Observer*, void*)>("impel_set_send_observer");
  auto* set_forwarding_observer =
      runtime_function<void(void (*)(Class, Selector))>("impel_set_forwarding_observer");
  dlerror();  // The program should not find our failed search there.
  if (set_observer == nullptr || set_forwarding_observer == nullptr) return;
  observing_impel = true;
  set_observer(
      [](Class cls, Selector selector, Class owner, void*) { impel::log_send(cls, selector, owner); },
      nullptr);
  set_forwarding_observer([](Class, Selector) { ++impel::ledger()->forwarded; });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Libraries are loaded, and run their +load methods, before this library's constructor.
void __objc_load(void* image) {
  static auto* const load = runtime_function<void(void*)>("__objc_load");
  version_2_abi = true;
  observe_impel();
  if (!observing_impel && impel::ledger() != nullptr) impel::this_program().on_other_runtime = true;
  load(image);
}

// Each send is logged after its lookup, which may run +initialize or add the method.
void* objc_msg_lookup(Object* receiver, Selector selector) {
  static auto* const lookup = runtime_function<void*(Object*, Selector)>("objc_msg_lookup");
  void* implementation = lookup(receiver, selector);
  if (is_gcc_object(receiver)) impel::log_send(receiver->isa, selector, nullptr);
  return implementation;
}

void* objc_msg_lookup_super(Super* super, Selector selector) {
  static auto* const lookup = runtime_function<void*(Super*, Selector)>("objc_msg_lookup_super");
  void* implementation = lookup(super, selector);
  if (is_gcc_object(super->receiver)) impel::log_send(super->superclass, selector, nullptr);
  return implementation;
}

void objc_disposeClassPair(Class cls) {
  static auto* const dispose = runtime_function<void(Class)>("objc_disposeClassPair");
  impel::forget_classes();
  dispose(cls);
}

}  // extern "C"
#pragma GCC visibility pop

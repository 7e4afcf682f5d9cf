#include "workloads/subject/test_objects.h"

#include <new>

namespace impel {
namespace {

const Library* runtime;
SEL target_selector;

void do_nothing(id, SEL) {}

void dealloc(id self, SEL) {
  TestObjects::Payload& payload = TestObjects::payload(self);
  payload.alive.store(false, std::memory_order_relaxed);
  if (payload.tombstone) *payload.tombstone = true;
  runtime->object_dispose(self);
}

// As for any immutable object, the copy is the original.
id copy(id self, SEL) { return runtime->objc_retain(self); }

id forwarding_target(id self, SEL, SEL) { return TestObjects::payload(self).target; }

id ask_for_target(id receiver, SEL selector) {
  return runtime->send<id>(receiver, target_selector, selector);
}

std::uint32_t relay(id self, SEL selector) {
  return runtime->send<std::uint32_t>(ask_for_target(self, selector), selector);
}

// The other runtimes rely on Foundation for forwarding, so this installs a hook in its place. libobjc2's hook
// replaces the receiver. The hooks of the others supply the method.
void install_forwarding_hook(const Library& library) {
  if (void* hook = library.symbol("objc_proxy_lookup")) {
    *static_cast<id (**)(id, SEL)>(hook) = ask_for_target;
  } else if (library.family() == Library::Family::objfw) {
    reinterpret_cast<void (*)(Body, Body)>(library.symbol("objc_setForwardHandler"))(relay, nullptr);
  } else {
    *static_cast<Body (**)(id, SEL)>(library.symbol("__objc_msg_forward2")) = [](id, SEL) { return &relay; };
  }
}

}  // namespace

TestObjects::TestObjects(const Library& library, bool forwards) {
  runtime = &library;
  const auto method = [&](const char* name, auto* function, const char* types) {
    return MethodDefinition{library.sel_registerName(name), function_cast<IMP>(function), false, types};
  };
  // This marker lets the runtime keep the count.
  const MethodDefinition marker = method("_ARCCompliantRetainRelease", do_nothing, "v16@0:8");
  const MethodDefinition target = method("forwardingTargetForSelector:", forwarding_target, "@24@0:8:16");
  target_selector = target.selector;
  std::vector methods{marker, target, method("dealloc", dealloc, "v16@0:8"), method("copy", copy, "@16@0:8")};
  // libobjc2 ignores the marker unless the class also has these methods, as GNUstep's NSObject does.
  if (library.objc_retain_fast_np && library.objc_release_fast_np) {
    methods.push_back(method("retain", library.objc_retain_fast_np, "@16@0:8"));
    methods.push_back(method("release", library.objc_release_fast_np, "v16@0:8"));
  }
  class_ = library.create_class("ImpelToken", Nil, methods);
  // A class is set up by its first message, and libobjc2 looks for the marker only then.
  id first = create();
  library.send<void>(first, marker.selector);
  library.object_dispose(first);
  if (forwards && (library.family() != Library::Family::impel || library.has_gcc_abi()))
    install_forwarding_hook(library);
}

id TestObjects::create(bool* tombstone) const {
  id object = runtime->class_createInstance(class_, sizeof(Class) + sizeof(Payload));
  new (&payload(object)) Payload{.tombstone = tombstone};
  return object;
}

}  // namespace impel

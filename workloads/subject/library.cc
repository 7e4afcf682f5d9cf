#include "workloads/subject/library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

void* open_library(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw InputError{fmt::format("cannot load the runtime: {}", dlerror())};
  return handle;
}

}  // namespace

Library::Library(const std::string& path) : handle_{open_library(path)} {
  if (void* jump = symbol("impel_bare_jump")) {
    family_ = Family::bare_jump;
    msg_send = reinterpret_cast<Body>(jump);
    return;
  }
  family_ = impel_version                               ? Family::impel
            : msg_send                                  ? Family::libobjc2
            : symbol("objc_registerTaggedPointerClass") ? Family::objfw
                                                        : Family::gcc;
  std::vector required{msg_send ? "objc_msgSend" : "objc_msg_lookup",
                       "sel_registerName",
                       "objc_allocateClassPair",
                       "objc_registerClassPair",
                       "class_addMethod",
                       "class_replaceMethod",
                       "class_getInstanceMethod",
                       "class_createInstance",
                       "object_dispose"};
  if (family_ == Family::objfw) {
    // The classes that are made here do not count references as ObjFW expects.
    objc_retain = nullptr;
    objc_release = nullptr;
  } else {
    required.insert(required.end(),
                    {"objc_disposeClassPair", "method_setImplementation", "method_exchangeImplementations"});
  }
  for (const char* name : required) {
    if (!symbol(name))
      throw InputError{fmt::format("{} is not an Objective-C runtime: it has no {}", path, name)};
  }
}

std::string Library::family_name() const {
  constexpr const char* kNames[] = {"impel", "libobjc2", "gcc", "objfw", "bare-jump"};
  return kNames[static_cast<int>(family_)];
}

void* Library::symbol(const char* name) const { return dlsym(handle_, name); }

std::optional<Limitation> Library::limitation(Role role) const {
  const std::string feature{name_of(role)};
  const auto unless = [&](bool present, const char* detail) {
    return present ? std::nullopt : std::optional{Limitation{feature, false, detail}};
  };
  if (family_ == Family::bare_jump)
    return unless(role == Role::send, "a bare jump has no classes or objects");
  const bool counts_references = objc_retain && objc_release && objc_autoreleasePoolPush;
  if (family_ == Family::objfw && (role == Role::associate || role == Role::weak))
    return unless(false, "the benchmark's objects do not count references as ObjFW expects");
  switch (role) {
    case Role::send:
      break;
    case Role::swizzle:
      return unless(method_setImplementation != nullptr, "the runtime has no method_setImplementation");
    case Role::attach:
      if (impel_attach_categories) break;
      if (family_ == Family::gcc)
        return unless(false, "adding a method frees dispatch tables that other threads are reading");
      if (family_ == Family::objfw)
        return unless(false, "adding a method can crash threads that are sending");
      return Limitation{
          feature, true,
          "methods are added or replaced one by one, so a category is not checked for appearing at once"};
    case Role::associate:
      return unless(counts_references && objc_setAssociatedObject, "the runtime has no associated objects");
    case Role::classes:
    case Role::renew:
      return unless(!has_gcc_abi() && objc_disposeClassPair,
                    "the runtime cannot dispose of a registered class");
    case Role::weak:
      return unless(counts_references && objc_initWeak, "the runtime has no weak references");
    case Role::synchronize:
      return unless(objc_sync_enter != nullptr, "the runtime has no objc_sync_enter");
  }
  return std::nullopt;
}

std::optional<Limitation> Library::limitation(SendKind kind) const {
  if (kind == SendKind::super && !objc_msg_lookup_super) {
    return Limitation{"super", false, "the runtime has no objc_msg_lookup_super"};
  }
  if (kind != SendKind::forwarded || (family_ == Family::impel && !has_gcc_abi())) return std::nullopt;
  if (!symbol("objc_proxy_lookup") && !symbol("__objc_msg_forward2") && family_ != Family::objfw) {
    return Limitation{"forwarding", false, "the runtime has no hook for forwarding"};
  }
  return Limitation{"forwarding", true, "a hook sends forwardingTargetForSelector:, as Foundation's would"};
}

void Library::enter_thread() const {
  // GCC's runtime frees old dispatch tables at once unless it knows of a second thread.
  if (family_ != Family::gcc) return;
  if (void* add = symbol("objc_thread_add")) reinterpret_cast<void (*)()>(add)();
}

Class Library::create_class(const std::string& name, Class superclass,
                            const std::vector<MethodDefinition>& methods) const {
  Class cls = objc_allocateClassPair(superclass, name.c_str(), 0);
  if (!cls) throw std::runtime_error{fmt::format("the runtime refused to create the class {}", name)};
  for (const MethodDefinition& method : methods) {
    class_addMethod(method.class_side ? isa_of(cls) : cls, method.selector, method.implementation,
                    method.types);
  }
  objc_registerClassPair(cls);
  return cls;
}

Class Library::class_above_roots() const {
  if (family_ != Family::libobjc2) return Nil;
  static const Class made = create_class("ImpelAboveRoots", Nil, {});  // a process loads one such runtime
  return made;
}

}  // namespace impel

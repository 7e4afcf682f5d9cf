// The runtime under test. Every one, ours included, is loaded and called the same way.
#pragma once

#include <impel/category.h>
#include <impel/options.h>
#include <impel/statistics.h>
#include <objc/message.h>
#include <objc/objc-arc.h>
#include <objc/objc-sync.h>
#include <objc/runtime.h>

#include <optional>
#include <string>
#include <vector>

#include "workloads/model/result.h"
#include "workloads/subject/bodies.h"

namespace impel {

struct MethodDefinition {
  SEL selector;
  IMP implementation;
  bool class_side = false;
  const char* types = kBodyTypes;
};

inline impel_option number_of(const RuntimeOption& option) {
  return static_cast<impel_option>(&option - kRuntimeOptions.data());
}

inline Class isa_of(void* object) { return *static_cast<Class*>(object); }

// The three ways that compiled code sends a message.
struct DirectSend {
  Body msg_send;
  std::uint32_t operator()(void* receiver, SEL selector) const {
    return msg_send(static_cast<id>(receiver), selector);
  }
};
struct LookedUpSend {
  decltype(&::objc_msg_lookup) lookup;
  std::uint32_t operator()(void* receiver, SEL selector) const {
    return function_cast<Body>(lookup(static_cast<id>(receiver), selector))(static_cast<id>(receiver),
                                                                            selector);
  }
};
struct SuperSend {
  decltype(&::objc_msg_lookup_super) lookup;
  std::uint32_t operator()(void* receiver, SEL selector) const {
    auto* super = static_cast<objc_super*>(receiver);
    return function_cast<Body>(lookup(super, selector))(super->receiver, selector);
  }
};

// Never unloaded. A function that the library lacks is null.
class Library {
 public:
  enum class Family { impel, libobjc2, gcc, objfw, bare_jump };

  // Throws InputError.
  explicit Library(const std::string& path);

  [[nodiscard]] Family family() const { return family_; }
  [[nodiscard]] std::string family_name() const;
  // True of GCC's runtime, and of Impel's drop-in for it.
  [[nodiscard]] bool has_gcc_abi() const { return symbol("__objc_class_name_NXConstantString") != nullptr; }
  [[nodiscard]] void* symbol(const char* name) const;

  // Nothing if the runtime does it as Impel does.
  [[nodiscard]] std::optional<Limitation> limitation(Role role) const;
  [[nodiscard]] std::optional<Limitation> limitation(SendKind kind) const;

  // Every thread calls this before anything else.
  void enter_thread() const;
  [[nodiscard]] Class create_class(const std::string& name, Class superclass,
                                   const std::vector<MethodDefinition>& methods) const;
  // The superclass to give root classes that will be disposed of. It is Nil, except on libobjc2, which
  // crashes when it disposes of a real root: there it is an empty, lasting class.
  [[nodiscard]] Class class_above_roots() const;

  // One send, by whichever way the runtime has, outside any measured loop.
  template <typename Answer, typename... Arguments>
  Answer send(id receiver, SEL selector, Arguments... arguments) const {
    using Function = Answer (*)(id, SEL, Arguments...);
    const auto function = msg_send ? function_cast<Function>(msg_send)
                                   : function_cast<Function>(objc_msg_lookup(receiver, selector));
    return function(receiver, selector, arguments...);
  }

 private:
  void* handle_;

 public:
  Body msg_send = reinterpret_cast<Body>(symbol("objc_msgSend"));

#define IMPEL_IMPORT(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(symbol(#name))
  IMPEL_IMPORT(objc_msg_lookup);
  IMPEL_IMPORT(objc_msg_lookup_super);
  IMPEL_IMPORT(sel_registerName);
  IMPEL_IMPORT(objc_allocateClassPair);
  IMPEL_IMPORT(objc_registerClassPair);
  IMPEL_IMPORT(objc_disposeClassPair);
  IMPEL_IMPORT(class_addMethod);
  IMPEL_IMPORT(class_replaceMethod);
  IMPEL_IMPORT(class_getInstanceMethod);
  IMPEL_IMPORT(class_createInstance);
  IMPEL_IMPORT(class_respondsToSelector);
  IMPEL_IMPORT(class_getMethodImplementation);
  IMPEL_IMPORT(class_getName);
  IMPEL_IMPORT(objc_getClass);
  IMPEL_IMPORT(class_addProtocol);
  IMPEL_IMPORT(class_conformsToProtocol);
  IMPEL_IMPORT(objc_allocateProtocol);
  IMPEL_IMPORT(objc_registerProtocol);
  IMPEL_IMPORT(objc_registerSmallObjectClass_np);
  IMPEL_IMPORT(method_setImplementation);
  IMPEL_IMPORT(method_exchangeImplementations);
  IMPEL_IMPORT(object_dispose);
  IMPEL_IMPORT(objc_retain);
  IMPEL_IMPORT(objc_release);
  IMPEL_IMPORT(objc_retain_fast_np);
  IMPEL_IMPORT(objc_release_fast_np);
  IMPEL_IMPORT(objc_autoreleasePoolPush);
  IMPEL_IMPORT(objc_autoreleasePoolPop);
  IMPEL_IMPORT(objc_getAssociatedObject);
  IMPEL_IMPORT(objc_setAssociatedObject);
  IMPEL_IMPORT(objc_initWeak);
  IMPEL_IMPORT(objc_loadWeakRetained);
  IMPEL_IMPORT(objc_destroyWeak);
  IMPEL_IMPORT(objc_sync_enter);
  IMPEL_IMPORT(objc_sync_exit);
  IMPEL_IMPORT(impel_version);
  IMPEL_IMPORT(impel_get_choice);
  IMPEL_IMPORT(impel_get_option);
  IMPEL_IMPORT(impel_set_option);
  IMPEL_IMPORT(impel_describe_policy);
  IMPEL_IMPORT(impel_set_policy_error_handler);
  IMPEL_IMPORT(impel_attach_categories);
  IMPEL_IMPORT(impel_get_statistics);
  IMPEL_IMPORT(impel_get_class_statistics);
  IMPEL_IMPORT(impel_start_counting_miss_causes);
  IMPEL_IMPORT(impel_get_miss_causes);
  IMPEL_IMPORT(impel_probe_length);
  IMPEL_IMPORT(impel_set_grace_period_observer);
  IMPEL_IMPORT(impel_reclaim);
#undef IMPEL_IMPORT

 private:
  Family family_;
};

}  // namespace impel

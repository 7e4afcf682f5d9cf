// Steps on selectors and methods, and sends.
#include <stdio.h>

#include "world.h"

// GCC's runtime never returns from looking for a missing method of a class that it is initialising.
static bool may_look_up(Class cls, SEL selector) {
  bool is_there = !is_in_initialize();
  for (; cls && !is_there; cls = class_getSuperclass(cls)) {
    unsigned count;
    Method* methods = class_copyMethodList(cls, &count);
    while (count-- > 0) is_there |= sel_isEqual(method_getName(methods[count]), selector);
    free(methods);
  }
  return is_there;
}

// GCC's runtime goes wrong with a class that has not been in use: it does not give a method that a resolver
// has just added, and it lets a changed method answer for unrelated classes.
static Method method_of(Class cls, Method (*find)(Class, SEL), Use use) {
  Class side = find == class_getClassMethod ? object_getClass((id)cls) : cls;
  SEL selector = any_selector(side, use);
  const bool must_be_in_use = use == TO_CHANGE || find == class_getClassMethod;
  if (must_be_in_use && is_in_initialize()) return NULL;
  if (!may_look_up(side, selector)) return NULL;
  const bool is_in_use = must_be_in_use || (below(3) == 0 && !is_in_initialize());
  if (is_in_use) show_number(class_respondsToSelector(side, selector));
  const unsigned before = resolutions;
  Method method = find(cls, selector);
  if (!is_in_use && resolutions != before) return NULL;
  show_method(method);
  return method;
}

static Method any_method(Use use) { return method_of(any_registered_class(), class_getInstanceMethod, use); }

// On GCC's runtime, a new implementation reaches subclasses only when their superclass next gains a method.
static void refresh_subclasses(void) {
  static unsigned refreshes;
  char name[16];
  snprintf(name, sizeof name, "_%u", ++refreshes);
  Class all[64];
  for (int i = objc_getClassList(all, COUNT(all)); i-- > 0;) {
    if (class_getSuperclass(all[i])) continue;
    class_addMethod(all[i], sel_registerName(name), (IMP)abort, "v16@0:8");
    class_addMethod(object_getClass((id)all[i]), sel_registerName(name), (IMP)abort, "v16@0:8");
  }
}

static const char* any_name(void) {
  const char* const names[] = {any_selector_name(Nil, TO_READ), any_selector_name(Nil, TO_READ),
                               "new:name:", ""};
  return ANY_TEXT(names);
}

STEP(register_selector, 3) {
  const char *name = any_name(), *types = any_method_types();
  SEL selector = sel_registerTypedName(name, types);
  show_selector(selector);
  show_number(selector == sel_registerTypedName(name, any_method_types()));
  show_number(selector == sel_getTypedSelector(name));
}

STEP(compare_selectors, 1) {
  SEL first = any_selector(Nil, TO_READ),
      second = below(2) ? any_selector(Nil, TO_READ) : sel_getUid(any_name());
  show_number(sel_isEqual(first, second));
  show_number(first == second);
}

STEP(typed_selector, 2) { show_selector(sel_getTypedSelector(any_name())); }

// The untyped selector may be anywhere in the list.
STEP(list_selectors, 2) {
  unsigned count = 99;
  SEL* all = sel_copyTypedSelectorList(any_name(), &count);
  show_number(count);
  show_number(all && !all[count]);
  for (unsigned i = 0; i < count; ++i) {
    if (sel_getTypeEncoding(all[i])) show_selector(all[i]);
  }
  free(all);
}

STEP(add_method, 10) {
  if (!may_add_methods()) return;
  Class cls = any_class();
  SEL selector = any_selector(cls, TO_CHANGE);
  // GCC's runtime registers the typed selector only when it registers the class, so use one that is there.
  const char* types = is_registered(cls) ? any_method_types() : "q16@0:8";
  if (selector && !is_registered(cls)) sel_registerTypedName(sel_getName(selector), types);
  show_number(class_addMethod(cls, selector, any_implementation(), types));
}

STEP(add_callback, 6) {
  static const struct {
    const char *name, *types;
    IMP body;
  } callbacks[] = {{"initialize", "v16@0:8", (IMP)on_initialize},
                   {"resolveInstanceMethod:", "C24@0:8:16", (IMP)on_resolve},
                   {"resolveClassMethod:", "C24@0:8:16", (IMP)on_resolve},
                   {"forward::", "^v32@0:8:16^v24", (IMP)on_forward},
                   {"doesNotRecognize:", "^v24@0:8:16", (IMP)on_forward}};
  const unsigned which = below(COUNT(callbacks));
  Class cls = any_class();
  if (which < 3 && !class_isMetaClass(cls)) cls = object_getClass((id)cls);
  if (strcmp(class_getName(cls), "Object") == 0 || !may_add_methods()) return;
  if (!is_usable("a", cls, TO_CHANGE) || (class_isMetaClass(cls) && which == 3)) return;
  show_text(callbacks[which].name);
  show_number(class_addMethod(cls, sel_registerName(callbacks[which].name), callbacks[which].body,
                              callbacks[which].types));
}

STEP(replace_method, 4) {
  Class cls = any_registered_class();
  SEL selector = any_selector(cls, TO_CHANGE);
  if (is_in_initialize()) return;  // see method_of()
  show_number(class_respondsToSelector(cls, selector));
  show_implementation(class_replaceMethod(cls, selector, any_implementation(), any_method_types()));
  refresh_subclasses();
}

STEP(set_implementation, 3) {
  show_implementation(method_setImplementation(any_method(TO_CHANGE), any_implementation()));
  refresh_subclasses();
}

STEP(exchange_implementations, 4) {
  method_exchangeImplementations(any_method(TO_CHANGE), any_method(TO_CHANGE));
  refresh_subclasses();
}

STEP(instance_method, 3) { any_method(TO_READ); }

STEP(class_method, 3) { method_of(any_registered_class(), class_getClassMethod, TO_READ); }

static const char* name_of(Method method) { return sel_getName(method_getName(method)); }

static int by_method_name(const void* first, const void* second) {
  return strcmp(name_of(*(const Method*)first), name_of(*(const Method*)second));
}

STEP(list_methods, 3) {
  Class cls = any_class();
  unsigned count = 99;
  Method* methods = class_copyMethodList(cls, &count);
  if (!class_isMetaClass(cls) || !is_registered(cls))
    show_number(count), show_number(methods && !methods[count]);
  // On GCC's runtime, the methods of a class that is not yet registered have no selectors.
  if (!is_registered(cls)) count = 0;
  // A root metaclass has an order of its own.
  if (count > 0 && class_isMetaClass(cls) && !class_isMetaClass(class_getSuperclass(cls)))
    qsort(methods, count, sizeof(Method), by_method_name);
  for (unsigned i = 0; i < count; ++i) {
    if (is_usable(name_of(methods[i]), cls, TO_READ)) show_method(methods[i]);
  }
  free(methods);
}

STEP(describe_method, 3) {
  Method method = any_method(TO_READ);
  const struct objc_method_description* description = method_getDescription(method);
  if (description) show_selector(description->name), show_text(description->types);
  show_number(method_getNumberOfArguments(method));
  const unsigned index = below(5);
  char* copies[] = {method_copyReturnType(method), method_copyArgumentType(method, index)};
  char buffers[][16] = {"untouched", "untouched"};
  method_getReturnType(method, buffers[0], below(8));
  method_getArgumentType(method, index, buffers[1], below(8));
  for (int i = 0; i < 2; ++i) show_text(copies[i]), show_text(buffers[i]), free(copies[i]);
}

STEP(responds, 5) {
  Class cls = any_registered_class();
  show_number(class_respondsToSelector(cls, any_selector(cls, TO_READ)));
}

STEP(implementation, 4) {
  Class cls = any_registered_class();
  SEL selector = any_selector(cls, TO_READ);
  if (may_look_up(cls, selector)) show_implementation(class_getMethodImplementation(cls, selector));
}

static void call(IMP implementation, id receiver, SEL selector) {
  show_implementation(implementation);
  const long result = ((long (*)(id, SEL, id))implementation)(receiver, selector, receiver);
  if (!receiver) show_number(result);
}

// Only Impel tells __objc_msg_forward2 the receiver of a send to super.
static bool is_send_to_super;

STEP(send, 24) {
  id receiver = any_receiver();
  SEL selector = any_selector(object_getClass(receiver), TO_READ);
  if (!selector || !may_look_up(object_getClass(receiver), selector)) return;
  call(objc_msg_lookup(receiver, selector), receiver, selector);
}

STEP(send_to_super, 5) {
  id receiver = any_receiver();
  struct objc_super super = {receiver, class_getSuperclass(object_getClass(receiver))};
  SEL selector = any_selector(object_getClass(receiver), TO_READ);
  if (!selector || !super.super_class || !may_look_up(super.super_class, selector)) return;
  const bool outer = is_send_to_super;
  is_send_to_super = true;
  IMP implementation = objc_msg_lookup_super(&super, selector);
  is_send_to_super = outer;
  call(implementation, receiver, selector);
}

static IMP on_unknown_message(SEL selector) {
  say(" [hook]");
  show_selector(selector);
  return below(2) ? any_implementation() : NULL;
}

static IMP on_unknown_message_to(id receiver, SEL selector) {
  say(" [second hook]");
  if (!is_send_to_super) show_object(receiver);
  maybe_take_steps();
  show_selector(selector);
  return below(2) ? any_implementation() : NULL;
}

STEP(set_forwarding_hooks, 2) {
  __objc_msg_forward = below(2) ? on_unknown_message : NULL;
  __objc_msg_forward2 = below(2) ? on_unknown_message_to : NULL;
}

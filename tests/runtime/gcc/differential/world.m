#define _GNU_SOURCE
#include "classes.h"

#include <dlfcn.h>
#include <stdio.h>

static const char* const compiled[] = {"Base", "Middle", "Leaf",   "Leaf",     "Heir",
                                       "Bare", "Proxy",  "Object", "Protocol", "NXConstantString",
                                       "Late"};
static Class made[6];
static id instances[8];

void show_number(long number) { say(" %ld", number); }

void show_text(const char* text) { say(text ? " '%s'" : " null", text); }

void show_class(Class cls) { say(" %s%s", class_isMetaClass(cls) ? "meta-" : "", class_getName(cls)); }

void show_object(id object) {
  if (class_isMetaClass(object_getClass(object))) return show_class((Class)object);
  say(" <%s>", object_getClassName(object));
}

void show_selector(SEL selector) {
  const char* types = sel_getTypeEncoding(selector);
  say(" @%s(%s)", sel_getName(selector), types ? types : "untyped");
}

void show_implementation(IMP implementation) {
  Dl_info code;
  if (!dladdr((void*)implementation, &code)) return say(" no code");
  if (strstr(code.dli_fname, "/libobjc.") || strstr(code.dli_fname, "/libimpel.")) return say(" runtime");
  say(" code-%tx", (char*)implementation - (char*)code.dli_fbase);
}

void show_method(Method method) {
  show_selector(method_getName(method));
  show_text(method_getTypeEncoding(method));
  show_implementation(method_getImplementation(method));
}

void show_ivar(Ivar ivar) {
  show_text(ivar_getName(ivar));
  show_text(ivar_getTypeEncoding(ivar));
  show_number(ivar_getOffset(ivar));
}

void show_protocol(Protocol* protocol) { show_text(protocol ? protocol_getName(protocol) : NULL); }

const char* any_text(const char* const* texts, size_t count) {
  const char* text = below(20) == 0 ? NULL : texts[below(count)];
  show_text(text);
  return text;
}

const char* any_class_name(void) {
  static const char* const names[] = {"M0", "M1", "M2", "M3", "M4", "M5", "", "Leaf", "Object", "two words"};
  return ANY_TEXT(names);
}

const char* any_method_types(void) {
  static const char* const types[] = {"q16@0:8",           "q16@0:8",         "q8@0:4",
                                      "Vq16@0:8",          "i16@0:8",         "q24@0:8r*16",
                                      "q24@0:8*16",        "q24@0:8^[4i]16",  "q24@0:8^[8i]16",
                                      "q32@0:8{P=qq}16",   "q32@0:8{R=qq}16", "q32@0:8{Pr=qq}16",
                                      "q24@+0:+8@\"A\"-16"};
  if (below(8) != 0) return ANY_TEXT(types);
  // GCC's runtime registers types that end without an offset anew each time, so none of these is used twice.
  static char unique[512][16];
  static unsigned used;
  char* text = unique[used++ % COUNT(unique)];
  snprintf(text, sizeof *unique, "q%u@:", used);
  show_text(text);
  return text;
}

void remember_class(Class cls) { ONE_OF(made) = cls; }

void forget_class(Class cls) {
  for (size_t i = 0; i < COUNT(made); ++i) made[i] = made[i] == cls ? Nil : made[i];
}

bool is_registered(Class cls) {
  Class named = objc_lookUpClass(class_getName(cls));
  return named && (cls == named || cls == object_getClass((id)named));
}

static Class pick_class(bool must_be_registered) {
  Class cls = below(2) ? ONE_OF(made) : Nil;
  if (!cls || (must_be_registered && !is_registered(cls))) cls = objc_lookUpClass(ONE_OF(compiled));
  return cls;
}

static Class on_either_side(Class cls) {
  if (below(3) == 0) cls = object_getClass((id)cls);
  show_class(cls);
  return cls;
}

Class any_class(void) { return on_either_side(pick_class(false)); }

Class any_instance_side(void) {
  Class cls = pick_class(false);
  show_class(cls);
  return cls;
}

Class any_registered_class(void) { return on_either_side(pick_class(true)); }

id new_instance(Class cls) { return ONE_OF(instances) = class_createInstance(cls, INSTANCE_ROOM); }

id any_instance(void) {
  id object = ONE_OF(instances);
  if (!object || below(4) == 0) object = new_instance(pick_class(true));
  show_object(object);
  return object;
}

id any_receiver(void) {
  if (below(3) != 0) return any_instance();
  Class cls = pick_class(true);
  show_class(cls);
  return (id)cls;
}

#define BODY(name) \
  static long name(id self, SEL selector) { return ran(#name, self, selector), 0; }
BODY(one)
BODY(two)
BODY(three)
BODY(four)

IMP any_implementation(void) {
  static long (*const bodies[])(id, SEL) = {one, two, three, four};
  IMP implementation = below(20) == 0 ? NULL : (IMP)ONE_OF(bodies);
  show_implementation(implementation);
  return implementation;
}

Protocol* any_protocol(void) {
  if (below(12) == 0) return say(" <Heir>"), class_createInstance(objc_lookUpClass("Heir"), 0);
  Protocol* const protocols[] = {
    @protocol(First),
    @protocol(Second),
    @protocol(Third),
    objc_getProtocol("First"),
    objc_getProtocol("Fourth")
  };
  Protocol* protocol = ONE_OF(protocols);
  show_protocol(protocol);
  return protocol;
}

bool is_usable(const char* name, Class cls, Use use) {
  if (*name == '_') return false;
  if (strcmp(name, "i") == 0 || strcmp(name, "j") == 0) return !class_isMetaClass(cls);
  if (use == TO_READ) return true;
  return strlen(name) == 1 && (class_isMetaClass(cls) || class_getSuperclass(cls) != Nil);
}

const char* any_selector_name(Class cls, Use use) {
  static const char* const names[] = {"a", "a", "b", "b",      "c",     "d",
                                      "e", "i", "j", "rooted", "class", "isEqual:"};
  const char* name;
  do name = ONE_OF(names);
  while (!is_usable(name, cls, use));
  return name;
}

SEL any_selector(Class cls, Use use) {
  const char* name = below(30) == 0 ? NULL : any_selector_name(cls, use);
  SEL selector = below(3) == 0 ? sel_registerTypedName(name, any_method_types()) : sel_registerName(name);
  show_selector(selector);
  return selector;
}

unsigned resolutions;

void ran(const char* method, id self, SEL selector) {
  say(" [%s ran for", method);
  show_object(self);
  say(" %s]", sel_getName(selector));
}

static unsigned initializing;
static bool has_nested;  // since the outermost +initialize began

bool is_in_initialize(void) { return initializing > 0; }

// GCC's runtime can lose a method that is added in a +initialize once another has begun inside it.
bool may_add_methods(void) { return initializing == 0 || !has_nested; }

void on_initialize(id self, SEL selector) {
  ran("initialize", self, selector);
  has_nested = initializing++ > 0;
  maybe_take_steps();
  --initializing;
}

// Whether it adds the method and what it answers are independent.
BOOL on_resolve(id self, SEL selector, SEL missing) {
  ran("resolver", self, selector);
  ++resolutions;
  show_selector(missing);
  Class cls = strcmp(sel_getName(selector), "resolveClassMethod:") == 0 ? object_getClass(self) : (Class)self;
  if (below(2) && may_add_methods() && is_usable(sel_getName(missing), cls, TO_CHANGE))
    show_number(class_addMethod(cls, missing, any_implementation(), "q16@0:8"));
  maybe_take_steps();
  const BOOL answer = below(2);
  say(answer ? " yes" : " no");
  return answer;
}

void* on_forward(id self, SEL selector, SEL missing, void* arguments) {
  ran("forwarder", self, selector);
  show_selector(missing);
  return NULL;
}

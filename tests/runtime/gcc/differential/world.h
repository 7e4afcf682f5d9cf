// What the steps of a sequence share. A step picks its arguments with the `any` functions, calls the runtime,
// and describes the outcome with the `show` functions. Both write to the sequence's log, in words that do not
// depend on addresses, so two runtimes that behave alike write the same log.
#pragma once

#include <objc/message.h>
#include <objc/runtime.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(array) ((array)[below(COUNT(array))])

// Defines a kind of step, which is taken `weight` times as often as the rarest.
#define STEP(name, weight)                                                                            \
  static void step_##name(void);                                                                      \
  __attribute__((constructor)) static void add_##name(void) { add_step(#name, step_##name, weight); } \
  static void step_##name(void)
void add_step(const char* name, void (*step)(void), unsigned weight);

// For the program's callbacks: sometimes takes a few steps from inside them.
void maybe_take_steps(void);
bool is_in_callback(void);

unsigned below(unsigned limit);
__attribute__((format(printf, 1, 2))) void say(const char* format, ...);

void show_number(long number);
void show_text(const char* text);
void show_class(Class cls);
void show_object(id object);
void show_selector(SEL selector);
void show_implementation(IMP implementation);
void show_method(Method method);
void show_ivar(Ivar ivar);
void show_protocol(Protocol* protocol);

// Shows and frees what a copy...List call gives. `count` is in scope for the call.
#define SHOW_LIST(Item, call, show)                                  \
  do {                                                               \
    unsigned count = 99;                                             \
    Item* list = call;                                               \
    show_number(count);                                              \
    for (unsigned i = 0; list && i < count; ++i) show(list[i]);      \
    say(" %s", !list ? "no list" : list[count] ? "unended" : "end"); \
    free(list);                                                      \
  } while (0)

// Each of these may give null.
const char* any_text(const char* const* texts, size_t count);
#define ANY_TEXT(texts) any_text(texts, COUNT(texts))
const char* any_class_name(void);
const char* any_method_types(void);
Class any_class(void);  // or a metaclass
Class any_registered_class(void);
Class any_instance_side(void);  // never a metaclass
id any_instance(void);
id any_receiver(void);  // an instance or a class
IMP any_implementation(void);
Protocol* any_protocol(void);  // or an object of another kind

// GCC's runtime answers class messages with copies of a root class's instance methods, and Impel with the
// methods themselves. So a name that may change on a root class is never used with a metaclass.
typedef enum { TO_READ, TO_CHANGE } Use;
bool is_usable(const char* name, Class cls, Use use);
const char* any_selector_name(Class cls, Use use);
SEL any_selector(Class cls, Use use);

void remember_class(Class cls);
void forget_class(Class cls);
bool is_registered(Class cls);

// An instance has room for this many bytes in all, so that it may be given any class.
enum { INSTANCE_ROOM = 1024 };
id new_instance(Class cls);

// The bodies of the program's methods. Each says that it ran.
void ran(const char* method, id self, SEL selector);
bool is_in_initialize(void);
bool may_add_methods(void);
void on_initialize(id self, SEL selector);
extern unsigned resolutions;  // so far
BOOL on_resolve(id self, SEL selector, SEL missing);
void* on_forward(id self, SEL selector, SEL missing, void* arguments);

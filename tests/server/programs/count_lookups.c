// Preloaded into a program on GCC's own runtime, it counts the sends without any of Impel's code.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

static _Atomic long sends;

void* objc_msg_lookup(void* receiver, void* selector) {
  static void* (*next)(void*, void*);
  if (next == NULL) next = dlsym(RTLD_NEXT, "objc_msg_lookup");
  sends += receiver != NULL;
  return next(receiver, selector);
}

void* objc_msg_lookup_super(void** super, void* selector) {
  static void* (*next)(void**, void*);
  if (next == NULL) next = dlsym(RTLD_NEXT, "objc_msg_lookup_super");
  sends += *super != NULL;
  return next(super, selector);
}

__attribute__((destructor)) static void print_sends(void) { fprintf(stderr, "lookups: %ld\n", (long)sends); }

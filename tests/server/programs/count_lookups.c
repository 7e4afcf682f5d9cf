// Preloaded into a program on GCC's own runtime, it counts the sends without any of Impel's code.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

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

static void print_sends(__attribute__((unused)) int status, __attribute__((unused)) void* context) {
  fprintf(stderr, "lookups: %ld\n", (long)sends);
}

// A destructor would run before Foundation's, which sends messages too.
__attribute__((constructor)) static void print_at_exit(void) { on_exit(print_sends, NULL); }

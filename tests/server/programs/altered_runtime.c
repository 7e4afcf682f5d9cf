// Impel with one thing made worse. It is linked to libimpel.so, which supplies everything else.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <impel/options.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#if defined(WORSE_POLICY)
// As if a change had made `rehash` drop its entries.
static bool swapped;

bool impel_set_option(impel_option option, const char* value, char* error, size_t error_size) {
  __typeof(impel_set_option)* set = dlsym(RTLD_NEXT, "impel_set_option");
  if (option == IMPEL_OPTION_POLICY) swapped = strcmp(value, "rehash") == 0;
  return set(option, option == IMPEL_OPTION_POLICY && swapped ? "always-grow" : value, error, error_size);
}

const char* impel_get_option(impel_option option) {
  __typeof(impel_get_option)* get = dlsym(RTLD_NEXT, "impel_get_option");
  return option == IMPEL_OPTION_POLICY && swapped ? "rehash" : get(option);
}

#elif defined(SLOW_SENDS)
// So slow that no sanitizer, and no load on the machine, can hide it.
void* objc_msg_lookup(void* receiver, const void* selector);

void* objc_msgSend(void* receiver, const void* selector) {
  for (int repeat = 0; repeat < 30; ++repeat) objc_msg_lookup(receiver, selector);
  return ((void* (*)(void*, const void*))objc_msg_lookup(receiver, selector))(receiver, selector);
}

#elif defined(STALLS) || defined(NEVER_STALLS)
// Its batches of sends are nearly all as fast as ever, but it sleeps for most of the time.
void* objc_msg_lookup(void* receiver, const void* selector);

void* objc_msgSend(void* receiver, const void* selector) {
#ifdef STALLS
  static _Thread_local unsigned sends;
  if (++sends % 200000 == 0) nanosleep(&(struct timespec){.tv_nsec = 100000000}, 0);
#endif
  return ((void* (*)(void*, const void*))objc_msg_lookup(receiver, selector))(receiver, selector);
}

#elif defined(SLOW_ATTACHES)
// It can never attach more than 500 categories a second.
bool impel_attach_categories(void* cls, const void* categories, size_t count) {
  bool (*attach)(void*, const void*, size_t) = dlsym(RTLD_NEXT, "impel_attach_categories");
  nanosleep(&(struct timespec){.tv_nsec = 2000000}, 0);
  return attach(cls, categories, count);
}

#elif defined(WRONG_ANSWERS)
void* objc_msgSend(void) { return 0; }

#elif defined(CRASHES)
void objc_msgSend(void) { raise(SIGSEGV); }
#endif

// A program for `impel exec` to watch. Its arguments are steps, which it takes in order; take_step() lists
// them.
#define _GNU_SOURCE
#include <impel/category.h>
#include <impel/statistics.h>
#include <objc/message.h>
#include <objc/runtime.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char** next_word;

static const char* word(void) { return *next_word++; }
static int number(void) { return (int)strtol(word(), NULL, 10); }

static void require(int succeeded, const char* what) {
  if (succeeded) return;
  perror(what);
  _exit(99);
}

static id method(id self, SEL selector) { return selector != NULL ? self : NULL; }
static void send_to(id object, SEL selector) { ((id(*)(id, SEL))objc_msgSend)(object, selector); }

static SEL selector_number(int index) {
  char name[32];
  snprintf(name, sizeof name, "message%d", index);
  return sel_registerName(name);
}

// The one instance of the class of that name. The first call makes both.
static id instance_of(const char* name, int methods) {
  Class cls = (Class)objc_lookUpClass(name);
  if (cls == NULL) {
    cls = objc_allocateClassPair(NULL, name, sizeof(id));
    for (int i = 0; i < methods; ++i) class_addMethod(cls, selector_number(i), (IMP)method, "@@:");
    objc_registerClassPair(cls);
    *(id*)object_getIndexedIvars((id)cls) = class_createInstance(cls, 0);
  }
  return *(id*)object_getIndexedIvars((id)cls);
}

static void send_each(const char* name, int methods) {
  id object = instance_of(name, methods);
  for (int i = 0; i < methods; ++i) send_to(object, selector_number(i));
}

static void make_classes(int classes) {
  for (int i = 0; i < classes; ++i) {
    char name[32];
    snprintf(name, sizeof name, "Crowd%d", i);
    send_each(name, 1);
  }
}

static void attach(int categories) {
  const impel_method added = {.name = selector_number(0), .implementation = (void (*)(void))method};
  const impel_category pair[2] = {{.methods = &added, .method_count = 1}};
  for (int i = 0; i < categories / 2; ++i)
    impel_attach_categories(object_getClass(instance_of("Changed", 2)), pair, 2);
}

static void swizzle(int times) {
  Class cls = object_getClass(instance_of("Changed", 2));
  Method first = class_getInstanceMethod(cls, selector_number(0));
  for (int i = 0; i < times; ++i) {
    if (i % 2 == 0) method_setImplementation(first, (IMP)method);
    if (i % 2 == 1) method_exchangeImplementations(first, class_getInstanceMethod(cls, selector_number(1)));
  }
}

static void* set_and_get(void* pairs) {
  id owner = (id)objc_lookUpClass("Changed");
  for (int i = 0; i < *(int*)pairs; ++i) {
    objc_setAssociatedObject(owner, pairs, owner, OBJC_ASSOCIATION_ASSIGN);
    objc_getAssociatedObject(owner, pairs);
  }
  return NULL;
}

static void associate(int threads, int pairs) {
  instance_of("Changed", 2);
  pthread_t started[64];
  for (int i = 0; i < threads; ++i) pthread_create(&started[i], NULL, set_and_get, &pairs);
  for (int i = 0; i < threads; ++i) pthread_join(started[i], NULL);
}

static void print_statistics(void) {
  impel_statistics all;
  impel_get_statistics(&all, sizeof all);
#define KEY(key, member) printf("\"" key "\": %lu, ", (unsigned long)all.member)
  printf("{");
  KEY("misses", misses), KEY("growths", growths), KEY("flushes", flushes), KEY("evictions", evictions);
  KEY("retired", retired), KEY("freed", freed), KEY("grace_periods", grace_periods);
  KEY("tables", live_tables), KEY("bytes", live_bytes), KEY("retired_bytes", retired_bytes);
  printf("\"probes\": null, \"probe_lengths\": [");
  for (int i = 0; i < IMPEL_PROBE_LENGTHS; ++i)
    printf("%s%lu", i == 0 ? "" : ", ", (unsigned long)all.probe_lengths[i]);
  puts("]}");
}

// Says that it has got here, and goes on when a byte or the end of the input arrives.
static void pause_for_input(void (*meanwhile)(void)) {
  puts("paused");
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  while (poll(&input, 1, meanwhile != NULL ? 0 : -1) <= 0) {
    if (meanwhile != NULL) meanwhile();
  }
  char byte;
  require(read(STDIN_FILENO, &byte, 1) >= 0, "read");
}

static void hit(void) {
  id object = instance_of("Hot", 1);
  SEL selector = selector_number(0);
  for (int i = 0; i < 1000000; ++i) send_to(object, selector);
}

static void compute(void) {
  for (volatile int i = 0; i < 1000000; ++i) continue;
}

static void keep_busy(void) {
  static int rounds;
  char name[32];  // only a new class's cache grows
  snprintf(name, sizeof name, "Busy%d", ++rounds);
  hit();
  _objc_flush_caches(NULL);
  send_each(name, 100);
  attach(2), swizzle(1), associate(1, 1);
  impel_reclaim();
  usleep(5000);
}

// Prints the number of each signal that arrives, until SIGRTMAX, which the kernel delivers after any other.
static void report_signals(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  printf("%d\n", getpid());
  for (int arrived = 0; arrived != SIGRTMAX;) {
    if ((arrived = sigwaitinfo(&all, NULL)) > 0) printf("%d\n", arrived);
  }
}

// Each child takes the steps up to "end". The parent goes on from there, once they have ended if it waits.
static void start_children(int children, int waits) {
  for (int i = 0; i < children; ++i) {
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) return;
    if (waits) waitpid(child, NULL, 0);
  }
  for (int depth = 1; depth > 0;) {
    const char* step = word();
    depth += (strncmp(step, "fork", 4) == 0) - (strcmp(step, "end") == 0);
  }
}

static void take_step(const char* step) {
#define IS(name) (strcmp(step, name) == 0)
  if (IS("send")) {
    const char* name = word();
    send_each(name, number());
  } else if (IS("associate")) {
    const int threads = number();
    associate(threads, number());
  } else if (IS("exec")) {
    next_word[-1] = "watched";
    require(execv("/proc/self/exe", next_word - 1) == 0, "exec");
  } else if (IS("fork") || IS("fork-at-once")) {
    start_children(number(), IS("fork"));
  } else if (IS("pause") || IS("hit") || IS("compute") || IS("busy")) {
    pause_for_input(IS("hit") ? hit : IS("compute") ? compute : IS("busy") ? keep_busy : NULL);
  }
  if (IS("classes")) make_classes(number());
  if (IS("attach")) attach(number());
  if (IS("swizzle")) swizzle(number());
  if (IS("flush")) _objc_flush_caches(NULL);
  if (IS("reclaim")) impel_reclaim();
  if (IS("statistics")) print_statistics();
  if (IS("signals")) report_signals();
  if (IS("close")) closefrom(3);
  if (IS("setsid")) require(setsid() > 0, "setsid");
  if (IS("clearenv")) clearenv();
  if (IS("setuid")) require(setuid(number()) == 0, "setuid");
  if (IS("chroot")) require(chroot(word()) == 0, "chroot");
  if (IS("reap"))
    while (wait(NULL) > 0) continue;
  if (IS("raise")) {
    const int fatal = number();
    signal(fatal, SIG_DFL);  // a sanitizer has handlers
    raise(fatal);
  }
  if (IS("end")) _exit(0);
  if (IS("_exit")) _exit(number());
}

int main(int count, char** arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (next_word = arguments + 1; next_word < arguments + count;) take_step(word());
  return 0;
}

// A program for `impel compare`. It sends twenty messages ten times over, and then does what its arguments
// say:
//   work N     use N milliseconds of CPU time
//   threads N  the same on each of four threads
//   hold N     fill N megabytes of memory
//   unwaited N do the rest in a child whose usage the kernel discards: with 1 because SIGCHLD is ignored, and
//              with 2 because of SA_NOCLDWAIT
#define _GNU_SOURCE
#include <objc/message.h>
#include <objc/runtime.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static id answer(id self, SEL selector) {
  (void)selector;
  return self;
}

static void send_messages(void) {
  enum { kMessages = 20, kRounds = 10 };
  Class leaf = objc_allocateClassPair(Nil, "Leaf", 0);
  SEL selectors[kMessages];
  for (int i = 0; i < kMessages; ++i) {
    const char name[] = {'m', (char)('a' + i), 0};
    selectors[i] = sel_registerName(name);
    class_addMethod(leaf, selectors[i], (IMP)answer, "@@:");
  }
  objc_registerClassPair(leaf);
  id object = class_createInstance(leaf, 0);
  for (int i = 0; i < kMessages * kRounds; ++i)
    ((id(*)(id, SEL))objc_msgSend)(object, selectors[i % kMessages]);
  object_dispose(object);
}

static long milliseconds_used(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static void* work(void* milliseconds) {
  for (const long end = milliseconds_used() + *(long*)milliseconds; milliseconds_used() <= end;) continue;
  return NULL;
}

static void work_on_threads(long milliseconds) {
  enum { kThreads = 4 };
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, work, &milliseconds);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
}

static void hold(long megabytes) {
  const long bytes = megabytes * 1000000;
  volatile char* memory = malloc(bytes);
  for (long at = 0; at < bytes; at += 1000) memory[at] = 1;
  free((void*)memory);
}

static void go_on_in_unwaited_child(long how) {
  const struct sigaction action = {.sa_handler = how == 1 ? SIG_IGN : SIG_DFL,
                                   .sa_flags = how == 2 ? SA_NOCLDWAIT : 0};
  sigaction(SIGCHLD, &action, NULL);
  if (fork() == 0) return;
  wait(NULL);  // it fails, once the child has ended
  _exit(0);
}

int main(int count, char** words) {
  send_messages();
  for (int i = 1; i + 1 < count; i += 2) {
    long amount = strtol(words[i + 1], NULL, 10);
    if (strcmp(words[i], "work") == 0) work(&amount);
    if (strcmp(words[i], "threads") == 0) work_on_threads(amount);
    if (strcmp(words[i], "hold") == 0) hold(amount);
    if (strcmp(words[i], "unwaited") == 0) go_on_in_unwaited_child(amount);
  }
  puts("done");
  return 0;
}

// A program to record, for either ABI. Its argument says what to do.
#define _GNU_SOURCE
#include <fcntl.h>
#include <objc/message.h>
#include <objc/runtime.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((objc_root_class))
@interface Root {
  Class isa;
}
@end
@implementation Root
+ (id)make {
  return class_createInstance(self, 0);
}
- (void)inherited {
}
- (void)overridden {
}
@end

@interface Middle : Root
@end
@implementation Middle
@end

@interface Leaf : Middle
@end
@implementation Leaf
- (void)overridden {
  [super overridden];
}
@end

@interface Leaf (Unimplemented)
- (void)absent;
@end

extern IMP (*__objc_msg_forward2)(
    id, SEL);  // NOLINT(readability-redundant-declaration): only GCC's headers have it

static id leaf;  // it lasts until the program ends
static volatile sig_atomic_t signals_handled;

static void send_times(long count) {
  while (count-- > 0) [leaf inherited];
}

static void* send_many(void* unused) {
  send_times(50000);
  return unused;
}

static void do_nothing(__attribute__((unused)) id receiver, __attribute__((unused)) SEL selector) {}

static IMP forward(__attribute__((unused)) id receiver, __attribute__((unused)) SEL selector) {
  return (IMP)(void*)do_nothing;
}

static void send_in_handler(__attribute__((unused)) int signal) {
  [leaf inherited];
  ++signals_handled;
}

static void limit(int resource, rlim_t most) { setrlimit(resource, &(struct rlimit){most, most}); }

// Starts this program again through the C library's function of that name.
static void start_again(const char* function, char* self) {
  char* arguments[] = {self, "first", "second", NULL};
  pid_t child;
  setenv("SELF", self, 1);
  if (strcmp(function, "execl") == 0) execl(self, self, "first", "second", NULL);
  if (strcmp(function, "execle") == 0) execle(self, self, "first", "second", NULL, environ);
  if (strcmp(function, "execlp") == 0) execlp(self, self, "first", "second", NULL);
  if (strcmp(function, "execv") == 0) execv(self, arguments);
  if (strcmp(function, "execve") == 0) execve(self, arguments, environ);
  if (strcmp(function, "execvp") == 0) execvp(self, arguments);
  if (strcmp(function, "execvpe") == 0) execvpe(self, arguments, environ);
  if (strcmp(function, "execveat") == 0) execveat(AT_FDCWD, self, arguments, environ, 0);
  if (strcmp(function, "fexecve") == 0) fexecve(open(self, O_RDONLY), arguments, environ);
  if (strcmp(function, "posix_spawn") == 0) posix_spawn(&child, self, NULL, NULL, arguments, environ);
  if (strcmp(function, "posix_spawnp") == 0) posix_spawnp(&child, self, NULL, NULL, arguments, environ);
  if (strcmp(function, "system") == 0) system("\"$SELF\" first second");
  if (strcmp(function, "popen") == 0) pclose(popen("\"$SELF\" first second", "w"));
  wait(NULL);
}

// The ways in which sends can escape a recorder.
static void try_to_escape(const char* mode) {
  if (strcmp(mode, "other-user") == 0) {
    if (setuid(65534) != 0) abort();
    umask(0777);
    const pid_t child = fork();
    send_many(NULL);
    if (child == 0) _exit(0);
    wait(NULL);
  } else if (strcmp(mode, "no-fork-handlers") == 0) {
    if (_Fork() == 0) {
      send_times(500);
      _exit(0);
    }
    wait(NULL);
    send_times(100);
  } else if (strcmp(mode, "no-descriptors") == 0) {
    if (fork() == 0) {
      limit(RLIMIT_NOFILE, 16);
      while (open("/dev/null", O_RDONLY) >= 0) continue;
      send_times(1);
      close(15);
      send_times(999);
      _exit(0);
    }
    wait(NULL);
  } else if (strcmp(mode, "no-files") == 0) {
    limit(RLIMIT_FSIZE, 0);
    send_many(NULL);
  } else if (strcmp(mode, "daemon") == 0) {
    if (daemon(1, 1) != 0) abort();
    getchar();
  } else if (strcmp(mode, "forwarded") == 0) {
    __objc_msg_forward2 = forward;
    for (int count = 0; count < 30; ++count) [leaf absent];
    class_addMethod(objc_getClass("Middle"), @selector(absent), (IMP)(void*)do_nothing, "v16@0:8");
    for (int count = 0; count < 20; ++count) [leaf absent];
  } else if (strcmp(mode, "only-asks") == 0) {
    class_respondsToSelector(object_getClass(leaf), @selector(absent));
    class_getMethodImplementation(object_getClass(leaf), @selector(inherited));
  } else if (strcmp(mode, "handler") == 0) {
    signal(SIGALRM, send_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    long sends = 0;
    for (; signals_handled < 100; ++sends) [leaf inherited];
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", sends + signals_handled);
  }
}

// With its environment emptied, this runs on GCC's own libobjc, which leaks.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char* __lsan_default_suppressions(void) { return "leak:^objc_malloc$"; }
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char* __lsan_default_options(void) { return "print_suppressions=0"; }

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  leaf = [Leaf make];
  [leaf inherited];
  [leaf overridden];
  [(id)nil inherited];

  if (strcmp(mode, "threads") == 0) {
    pthread_t threads[4];
    for (int index = 0; index < 4; ++index) pthread_create(&threads[index], NULL, send_many, NULL);
    for (int index = 0; index < 4; ++index) pthread_join(threads[index], NULL);
  } else if (strcmp(mode, "children") == 0) {
    if (fork() == 0) {
      send_many(NULL);
      execl(argv[0], argv[0], NULL);
    }
    closefrom(3);
    send_many(NULL);
    wait(NULL);
  } else if (strcmp(mode, "killed") == 0) {
    raise(SIGKILL);
  } else if (strcmp(mode, "echo") == 0) {
    for (int c = getchar(); c != EOF; c = getchar()) putchar(c);
    fputs("a warning\n", stderr);
    return 7;
  } else if (strcmp(mode, "wait") == 0) {
    puts("ready");
    fflush(stdout);
    sleep(60);
  } else if (strcmp(mode, "million") == 0) {
    send_times(1000000);
  } else if (strcmp(mode, "again") == 0) {
    if (argc > 3) clearenv();
    start_again(argv[2], argv[0]);
  } else if (strcmp(mode, "first") == 0) {
    puts(argv[argc - 1]);
  } else {
    try_to_escape(mode);
  }
  return 0;
}

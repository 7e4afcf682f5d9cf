#import "check.h"

#include <objc/objc-arc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Only a test that hangs comes near this.
enum { kSecondsAllowed = 240 };

static struct {
  const char* name;
  void (*run)(void);
} tests[512];
static size_t test_count;

void add_test(const char* name, void (*test)(void)) {
  CHECK(test_count < sizeof tests / sizeof *tests);
  tests[test_count].name = name;
  tests[test_count++].run = test;
}

void fail(const char* file, int line, const char* format, ...) {
  fprintf(stderr, "%s:%d: ", file, line);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  _exit(1);
}

static pthread_mutex_t notes_lock = PTHREAD_MUTEX_INITIALIZER;
static char notes[1024];

void note(const char* word) {
  if (!word) return;
  pthread_mutex_lock(&notes_lock);
  const size_t used = strlen(notes);
  snprintf(notes + used, sizeof notes - used, used ? " %s" : "%s", word);
  pthread_mutex_unlock(&notes_lock);
}

const char* take_notes(void) {
  static char taken[sizeof notes];
  pthread_mutex_lock(&notes_lock);
  memcpy(taken, notes, sizeof notes);
  notes[0] = '\0';
  pthread_mutex_unlock(&notes_lock);
  return taken;
}

struct Thread {
  pthread_t handle;
  pthread_barrier_t* start;
  void (^body)(int);
  int index;
};

static void* run_thread(void* argument) {
  struct Thread* thread = argument;
  pthread_barrier_wait(thread->start);
  @autoreleasepool {
    thread->body(thread->index);
  }
  return NULL;
}

void run_threads(int count, void (^body)(int)) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, count);
  struct Thread threads[count];
  for (int i = 0; i < count; ++i) {
    threads[i] = (struct Thread){.start = &start, .body = body, .index = i};
    CHECK(pthread_create(&threads[i].handle, NULL, run_thread, &threads[i]) == 0);
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i].handle, NULL);
  pthread_barrier_destroy(&start);
}

bool aborts_saying(const char* text, void (^body)(void)) {
  FILE* errors = tmpfile();
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(fileno(errors), STDERR_FILENO);
    body();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  char said[4096] = {0};
  CHECK(pread(fileno(errors), said, sizeof said - 1, 0) >= 0);
  fclose(errors);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(said, text)) return true;
  fprintf(stderr, "the child ended with status 0x%x, and said: %s\n", status, said);
  return false;
}

const char* raised_by(void (^body)(void)) {
  @try {
    body();
  } @catch (NSException* exception) {
    return exception.reason.UTF8String;
  }
  return "";
}

@implementation Tracked
+ (instancetype)newNamed:(const char*)name {
  Tracked* object = [self new];
  object->_name = name;
  return object;
}
- (id)copyWithZone:(NSZone*)zone {
  return [[self class] newNamed:_name ? "copy" : NULL];
}
- (void)dealloc {
  note(_name);
  [super dealloc];
}
@end

// Takes many of the runtime's locks, on enough addresses to meet whichever stripe a caller might hold.
static void use_the_runtime(void) {
  static _Thread_local bool inside;
  if (inside) return;
  inside = true;
  enum { kObjects = 1024 };
  id objects[kObjects];
  for (int i = 0; i < kObjects; ++i) {
    id weak, object = objects[i] = [NSObject new];
    objc_initWeak(&weak, object);
    objc_destroyWeak(&weak);
    @synchronized(object) {
      objc_setAssociatedObject(object, &inside, object, OBJC_ASSOCIATION_ASSIGN);
    }
  }
  for (int i = 0; i < kObjects; ++i) [objects[i] release];
  objc_disposeClassPair(objc_allocateClassPair([NSObject class], "Scratch", 0));
  inside = false;
}

@implementation Reentrant
- (instancetype)retain {
  use_the_runtime();
  return [super retain];
}
- (oneway void)release {
  use_the_runtime();
  [super release];
}
- (id)copyWithZone:(NSZone*)zone {
  use_the_runtime();
  return [super copyWithZone:zone];
}
- (void)dealloc {
  use_the_runtime();
  [super dealloc];
}
@end

static bool passes(size_t index) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsAllowed);
    @autoreleasepool {
      tests[index].run();
    }
    exit(0);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return true;
  printf("FAILED %s: %s\n", tests[index].name,
         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
  return false;
}

int main(int argc, char** argv) {
  int run = 0, failed = 0;
  for (size_t i = 0; i < test_count; ++i) {
    bool wanted = argc == 1;
    for (int k = 1; k < argc; ++k) wanted |= strcmp(argv[k], tests[i].name) == 0;
    run += wanted;
    failed += wanted && !passes(i);
  }
  printf("%d tests, %d failed\n", run, failed);
  return failed != 0 || run == 0;
}

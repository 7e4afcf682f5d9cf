#include "harness.h"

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

bool call_aborts_saying(const char* text, void (*body)(void*), void* argument) {
  FILE* errors = tmpfile();
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(fileno(errors), STDERR_FILENO);
    body(argument);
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

static bool passes(size_t index) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsAllowed);
    run_test(tests[index].run);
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

// Takes seeded sequences of steps, each in a process of its own, and prints their logs.
//   calls PLUGIN FIRST_SEED SEEDS [STEP...]
// Each step has its own random numbers, so a sequence can be cut down to the steps that are listed.
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "world.h"

enum { STEPS = 150 };

static struct Kind {
  const char* name;
  void (*step)(void);
} kinds[1024];
static unsigned kind_count;

// Shared with the parent, so that it survives a crash.
static struct {
  size_t length;
  char text[1 << 20];
}* record;

static uint64_t state;
static unsigned depth;
static sigjmp_buf* after_abort;
const char* plugin_path;

void add_step(const char* name, void (*step)(void), unsigned weight) {
  if (kind_count + weight > COUNT(kinds)) abort();
  while (weight-- > 0) kinds[kind_count++] = (struct Kind){name, step};
}

unsigned below(unsigned limit) {
  uint64_t mixed = state += 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
  return (mixed >> 32) % limit;
}

void say(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t room = sizeof record->text - record->length;
  const size_t length = vsnprintf(record->text + record->length, room, format, arguments);
  va_end(arguments);
  if (length < room) record->length += length;
}

// The runtime aborts on an unrecognised selector and the like. That is an outcome to compare.
static void on_abort(int signal) { siglongjmp(*after_abort, 1); }

static void take_step(void) {
  sigjmp_buf here;
  sigjmp_buf* const outer = after_abort;
  const unsigned outer_depth = depth;
  const struct Kind* kind = &kinds[below(kind_count)];
  say(" %s", kind->name);
  after_abort = &here;
  if (sigsetjmp(here, 0) == 0) {
    kind->step();
  } else {
    say(" aborted");
  }
  after_abort = outer;
  depth = outer_depth;
}

bool is_in_callback(void) { return depth > 0; }

void maybe_take_steps(void) {
  if (depth == 2 || below(3) != 0) return;
  ++depth;
  for (unsigned steps = 1 + below(4); steps > 0; --steps) {
    say(" {");
    take_step();
    say(" }");
  }
  --depth;
}

static void take_sequence(uint64_t seed, char** listed, int listed_count) {
  // A sequence takes milliseconds, so either of these ends only one that hangs.
  alarm(60);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = 2}, NULL);
  sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_NODEFER}, NULL);
  for (int i = 0; i < (listed_count > 0 ? listed_count : STEPS); ++i) {
    const long step = listed_count > 0 ? atol(listed[i]) : i;
    state = seed << 16 | step;
    say("%ld", step);
    take_step();
    say("\n");
  }
}

int main(int count, char** arguments) {
  record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (count < 4 || record == MAP_FAILED) return 2;
  plugin_path = arguments[1];
  sel_registerName("doesNotRecognize:");  // or GCC's runtime crashes where it would abort
  for (long seed = atol(arguments[2]), end = seed + atol(arguments[3]); seed < end; ++seed) {
    record->length = 0;
    const pid_t child = fork();
    if (child == 0) {
      take_sequence(seed, arguments + 4, count - 4);
      _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return 2;
    printf("%.*s%s\f", (int)record->length, record->text, status == 0 ? "" : " CRASHED");
  }
}

// A test harness for Objective-C, of either ABI. Each test runs in a process of its own, so every class
// starts cold. Name tests on the command line to run only those.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// The test program defines this, and calls `test` in it.
void run_test(void (*test)(void));

void add_test(const char* name, void (*test)(void));
__attribute__((noreturn)) void fail(const char* file, int line, const char* format, ...)
    __attribute__((format(printf, 3, 4)));

// Appends a word to a log that CHECK_NOTES compares and empties. Safe on any thread, and before main().
void note(const char* word);
const char* take_notes(void);

// Whether `body`, run in a child process, aborts with `text` on standard error.
bool call_aborts_saying(const char* text, void (*body)(void*), void* argument);

#ifdef __cplusplus
}
#endif

#define TEST(name)                                                                     \
  static void name(void);                                                              \
  __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
  static void name(void)

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : fail(__FILE__, __LINE__, "%s", #__VA_ARGS__))

#define CHECK_TEXT(actual, expected)                                                              \
  do {                                                                                            \
    const char* text_ = (actual);                                                                 \
    if (!text_ || strcmp(text_, expected) != 0) {                                                 \
      fail(__FILE__, __LINE__, "%s is \"%s\", not \"%s\"", #actual, text_ ?: "(null)", expected); \
    }                                                                                             \
  } while (0)

#define CHECK_NOTES(expected) CHECK_TEXT(take_notes(), expected)

// Exceptions. Compiled as Objective-C, and by cxx_test.mm as Objective-C++, which has its own
// personality and must behave the same.
#import "exceptions_test.h"

#include <objc/objc-exception.h>
#include <pthread.h>

static void throw_object(id object) { @throw object; }

TEST(the_first_handler_for_a_class_or_superclass_catches) {
  Tracked* thrown = [[Reentrant new] autorelease];
  @try {
    throw_object(thrown);
  } @catch (NSException* wrong) {
    note("wrong");
  } @catch (Tracked* caught) {
    note(caught == thrown ? "caught" : "another");
  } @catch (id late) {
    note("late");
  } @finally {
    note("finally");
  }
  CHECK_NOTES("caught finally");
  CHECK(cxx_is_idle());
}

TEST(any_object_can_be_thrown) {
  id objects[] = {nil, @"tiny", [Tracked class]};
  for (int i = 0; i < 3; ++i) {
    @try {
      throw_object(objects[i]);
    } @catch (Tracked* wrong) {
      note("wrong");
    } @catch (id caught) {
      note(caught == objects[i] ? "caught" : "another");
    }
  }
  CHECK_NOTES("caught caught caught");
}

static void pass_through_finally(void (^body)(void)) {
  @try {
    body();
  } @finally {
    @try {
      throw_object(@"inner");
    } @catch (id inner) {
      note("finally");
    }
  }
}

static void pass_through_catch_all(void (^body)(void)) {
  @try {
    body();
  } @catch (...) {
    note("all");
    @throw;
  }
}

static void pass_through_both(void (^body)(void)) {
  pass_through_catch_all(^{
    pass_through_finally(body);
  });
}

TEST(an_exception_can_be_rethrown_and_replaced) {
  @try {
    @try {
      pass_through_both(^{
        throw_object(@"first");
      });
    } @catch (NSString* first) {
      note(first.UTF8String);
      @try {
        @throw;
      } @catch (NSString* again) {
        note(again.UTF8String);
      } @
      throw @"second";
    }
  } @catch (NSString* second) {
    note(second.UTF8String);
  }
  CHECK_NOTES("finally all first first second");
  CHECK(cxx_is_idle());
}

TEST(a_cxx_exception_passes_typed_handlers_and_runs_finally) {
  CHECK(catch_cxx(^{
          @try {
            pass_through_both(^{
              throw_cxx(7);
            });
          } @catch (id wrong) {
            note("wrong");
          }
        }) == 7);
  CHECK_NOTES("finally all destroyed");
  CHECK(cxx_is_idle());
}

TEST(catch_all_can_end_a_cxx_exception) {
  @try {
    throw_cxx(7);
  } @catch (...) {
    note("caught");
  }
  CHECK_NOTES("caught destroyed");
  CHECK(cxx_is_idle());
}

TEST(another_languages_exception_is_deleted_once) {
  @try {
    pass_through_catch_all(^{
      throw_foreign();
    });
  } @catch (id wrong) {
    note("wrong");
  } @catch (...) {
    note("caught");
  }
  CHECK_NOTES("all caught deleted");
}

// glibc ends a thread with libgcc's unwinder, whose frames LLVM's cannot read. That crashes plain C++ too.
#ifndef LLVM_UNWINDER
static void* exit_inside_finally(void* unused) {
  @try {
    @synchronized([Tracked class]) {
      pthread_exit(NULL);
    }
  } @catch (id wrong) {
    note("wrong");
  } @finally {
    note("finally");
  }
  return NULL;
}

TEST(an_exiting_thread_runs_finally_and_unlocks) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, exit_inside_finally, NULL) == 0 && pthread_join(thread, NULL) == 0);
  @synchronized([Tracked class]) {
    CHECK_NOTES("finally");
  }
}
#endif

static void report_uncaught(id object) { fprintf(stderr, "handler got %s\n", [object UTF8String]); }

TEST(an_uncaught_exception_goes_to_the_handler) {
  CHECK(aborts_saying("class Tracked", ^{
    throw_object([Tracked new]);
  }));
  objc_setUncaughtExceptionHandler(report_uncaught);
  CHECK(aborts_saying("handler got this", ^{
    pass_through_finally(^{
      throw_object(@"this");
    });
  }));
}

TEST(threads_throw_independently) {
  run_threads(4, ^(int thread) {
    id mine = [[NSObject new] autorelease];
    for (int i = 0; i < 200; ++i) {
      @try {
        throw_object(mine);
      } @catch (id caught) {
        CHECK(caught == mine);
      }
    }
  });
}

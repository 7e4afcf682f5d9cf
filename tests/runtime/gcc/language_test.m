// Exceptions, properties, fast enumeration, @synchronized and threads.
#import "root.h"

#include <objc/objc-exception.h>
#include <objc/thr.h>

@interface Trouble : Root
@end
@implementation Trouble
@end

@interface BadTrouble : Trouble
@end
@implementation BadTrouble
@end

static void throw_through_finally(id thrown) {
  @try {
    @throw thrown;
  } @catch (Host* wrong) {
    note("host");
  } @finally {
    note("finally");
  }
}

static void catch_and_note(id thrown) {
  @try {
    throw_through_finally(thrown);
  } @catch (Trouble* caught) {
    note(caught == thrown ? "trouble" : "another");
  } @catch (id caught) {
    note("anything");
  }
}

TEST(a_handler_takes_its_class_and_subclasses) {
  catch_and_note([BadTrouble new]);
  catch_and_note([Root new]);
  catch_and_note(nil);
  CHECK_NOTES("finally trouble finally anything finally anything");
}

static int match_only_hosts(Class wanted, id thrown) { return wanted == Nil || wanted == [Host class]; }

TEST(a_matcher_chooses_the_handler) {
  objc_setExceptionMatcher(match_only_hosts);
  catch_and_note([Trouble new]);
  CHECK_NOTES("host finally");
}

static void name_on_standard_error(id thrown) { fprintf(stderr, "saw %s\n", object_getClassName(thrown)); }
static void throw_trouble(void* unused) { @throw [Trouble new]; }

TEST(an_uncaught_exception_goes_to_its_handler_and_ends_the_program) {
  objc_setUncaughtExceptionHandler(name_on_standard_error);
  CHECK(call_aborts_saying("saw Trouble", throw_trouble, NULL));
}

static id shared;
static long total;

static void count_and_throw(int thread) {
  for (int i = 0; i < 500; ++i) {
    @try {
      @synchronized(shared) {
        ++total;
        @throw shared;
      }
    } @catch (id caught) {
    }
  }
}

TEST(an_exception_leaves_synchronized) {
  shared = [Root new];
  run_two_threads(count_and_throw);
  CHECK(total == 1000);
}

@interface Noisy : Root {
  id kept, copied;
}
@property(retain) id kept;
@property(copy, nonatomic) id copied;
@end
@implementation Noisy
@synthesize kept, copied;
- (id)retain {
  note("retain");
  return self;
}
- (void)release {
  note("release");
}
- (id)autorelease {
  note("autorelease");
  return self;
}
- (id)copyWithZone:(void*)zone {
  note("copyWithZone:");
  return [Noisy new];
}
@end

TEST(properties_leave_counting_to_the_object) {
  Noisy *owner = [Noisy new], *value = [Noisy new];
  [owner setKept:value];
  CHECK_NOTES("retain");
  CHECK([owner kept] == value);
  CHECK_NOTES("retain autorelease");
  [owner setKept:nil];
  [owner setCopied:value];
  CHECK_NOTES("release copyWithZone:");
  CHECK([owner copied] != value);
}

static void mutate(void* collection) { objc_enumerationMutation(collection); }

TEST(a_mutation_ends_the_program_even_if_its_handler_returns) {
  objc_setEnumerationMutationHandler(name_on_standard_error);
  CHECK(call_aborts_saying("saw Root", mutate, [Root new]));
}

static objc_mutex_t mutex;
static objc_condition_t done;
static objc_thread_t worker;

@interface Worker : Root
@end
@implementation Worker
+ (void)work:(id)argument {
  objc_mutex_lock(mutex);
  note(objc_thread_get_data() ? "inherited" : object_getClassName(argument));
  worker = objc_thread_id();
  objc_condition_signal(done);
  objc_mutex_unlock(mutex);
}
@end

static void note_threads(void) { note("threads"); }

TEST(a_detached_thread_sends_its_message) {
  mutex = objc_mutex_allocate();
  done = objc_condition_allocate();
  objc_set_thread_callback(note_threads);
  objc_thread_set_data(&worker);
  CHECK(objc_mutex_lock(mutex) == 1 && objc_mutex_trylock(mutex) == 2);
  CHECK(objc_condition_wait(done, mutex) == -1 && objc_mutex_unlock(mutex) == 1);
  objc_thread_t started = objc_thread_detach(@selector(work:), [Worker class], [Host new]);
  while (!worker) CHECK(objc_condition_wait(done, mutex) == 0);
  CHECK(worker == started && objc_thread_get_data() == &worker);
  CHECK_NOTES("threads Host");
  CHECK(objc_mutex_unlock(mutex) == 0);
  CHECK(objc_mutex_unlock(mutex) == -1);
}

// Steps on exceptions, locks, threads and memory.
#include <objc/NXConstStr.h>
#include <objc/objc-exception.h>
#include <objc/objc-sync.h>
#include <objc/thr.h>
#include <semaphore.h>

#include "classes.h"

static int on_match(Class catch_class, id exception) {
  say(" [match");
  show_class(catch_class);
  show_object(exception);
  say("]");
  return catch_class == Nil || catch_class == object_getClass(exception);
}

STEP(set_exception_matcher, 1) {
  static objc_exception_matcher other = on_match;
  other = objc_setExceptionMatcher(other);
  show_number(other == on_match);
}

STEP(throw, 2) {
  @try {
    @try {
      objc_exception_throw(any_receiver());
    } @catch (Middle* caught) {
      say(" as Middle");
      if (below(2)) @throw;
    } @finally {
      say(" finally");
    }
  } @catch (Object* caught) {
    say(" as Object");
  } @catch (id caught) {
    show_object(caught);
  }
}

static void on_failure(id object) { show_object(object); }

STEP(throw_to_nobody, 1) { objc_exception_throw(any_receiver()); }

STEP(set_uncaught_handler, 1) {
  show_number(objc_setUncaughtExceptionHandler(below(2) ? on_failure : NULL) != NULL);
}

STEP(mutate_while_enumerating, 1) {
  if (below(2)) objc_setEnumerationMutationHandler(below(2) ? on_failure : NULL);
  objc_enumerationMutation(any_receiver());
}

typedef struct {
  long words[3];
} Large;

#define LIFETIME(name) \
  (id) name { return ran(__func__, self, _cmd), self; }

// clang-format off
@interface Value : Object { id retained, quickly, copied; Large large; }
@property(retain) id retained;
@property(retain, nonatomic) id quickly;
@property(copy) id copied;
@property Large large;
@end
@implementation Value
@synthesize retained, quickly, copied, large;
- LIFETIME(retain)
- LIFETIME(autorelease)
- LIFETIME(copy)
- LIFETIME(copyWithZone:(void*)zone)
- (void)release { ran(__func__, self, _cmd); }
- (void)_ARCCompliantRetainRelease {}
@end
// clang-format on

STEP(use_accessors, 2) {
  static Value* values[3];
  for (int i = 0; i < 2; ++i)
    values[i] = values[i] ? values[i] : class_createInstance(objc_lookUpClass("Value"), 0);
  Value *owner = ONE_OF(values), *value = ONE_OF(values);
  if (below(2)) owner.retained = value;
  if (below(2)) owner.quickly = value;
  if (below(2)) owner.copied = value;
  if (below(2)) owner.large = (Large){{1, 2, below(9)}};
  say(" %d%d%d", owner.retained == value, owner.quickly == value, owner.copied == value);
  if (owner) show_number(owner.large.words[2]);
}

STEP(constant_string, 1) {
  show_object(@"text");
  show_text([@"text" cString]);
  show_number([@"" length]);
}

STEP(synchronize, 2) {
  static long never_entered;
  id object = any_receiver();
  const unsigned depth = below(4);
  for (unsigned i = 0; i < depth; ++i) show_number(objc_sync_enter(object));
  show_number(objc_sync_exit((id)&never_entered));
  for (unsigned i = 0; i < depth; ++i) show_number(objc_sync_exit(object));
}

STEP(use_mutex, 1) {
  static int (*const calls[])(objc_mutex_t) = {objc_mutex_lock, objc_mutex_trylock, objc_mutex_unlock};
  objc_mutex_t mutex = below(8) ? objc_mutex_allocate() : NULL;
  for (unsigned count = below(8); count > 0; --count) {
    const unsigned call = below(COUNT(calls));
    say(" %u:%d", call, calls[call](mutex));
    if (mutex) say("/%d/%d", mutex->depth, mutex->owner == objc_thread_id());
  }
  show_number(objc_mutex_deallocate(mutex));
}

// A wait returns at once unless the mutex is held exactly once.
STEP(use_condition, 1) {
  objc_mutex_t mutex = below(8) ? objc_mutex_allocate() : NULL;
  objc_condition_t condition = below(8) ? objc_condition_allocate() : NULL;
  for (unsigned locks = below(2) * 2; locks > 0; --locks) objc_mutex_lock(mutex);
  show_number(objc_condition_wait(condition, mutex));
  show_number(objc_condition_signal(condition));
  show_number(objc_condition_broadcast(condition));
  show_number(objc_condition_deallocate(condition));
  objc_mutex_deallocate(mutex);
}

STEP(use_thread, 1) {
  static char data[4];
  show_number(objc_thread_get_data() ? (char*)objc_thread_get_data() - data : -1);
  show_number(objc_thread_set_data(&ONE_OF(data)));
  objc_thread_add();
  objc_thread_yield();
  objc_thread_remove();
  show_number(objc_thread_get_priority());
  show_number(objc_thread_set_priority((int)below(4)));
}

static sem_t thread_has_run;

@interface Worker : Object
@end
@implementation Worker
+ (id)work:(id)argument {
  show_object(argument);
  show_number(objc_thread_get_data() == NULL);
  const bool exits = below(2);
  sem_post(&thread_has_run);
  if (exits) objc_thread_exit();
  return nil;
}
@end

static void on_first_thread(void) { say(" [first thread]"); }

STEP(detach_thread, 1) {
  if (is_in_callback()) return;  // the thread would wait for +initialize
  show_number(objc_set_thread_callback(below(2) ? on_first_thread : NULL) != NULL);
  sem_init(&thread_has_run, 0, 0);
  if (objc_thread_detach(@selector(work:), (id)objc_lookUpClass("Worker"), any_receiver()))
    sem_wait(&thread_has_run);
}

STEP(use_memory, 1) {
  char* block = below(2) ? objc_calloc(1, 8) : memset((below(2) ? objc_malloc : objc_atomic_malloc)(8), 1, 8);
  block = objc_realloc(block, 64);
  show_number(block[7]);
  objc_free(block);
  objc_free(NULL);
}

// Categories, +load and +initialize.
#define _GNU_SOURCE
#import "plugin.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

@implementation Host {
  char _hidden[100];
}
- (int)first {
  return 1;
}
- (int)second {
  return 1;
}
+ (int)first {
  return 1;
}
- (void)fill {
  memset(_hidden, 0xff, sizeof _hidden);
}
@end

@interface HostChild : Host
@end
@implementation HostChild
@end

static void open_image(const char* path) {
  if (!dlopen(path, RTLD_NOW)) fail(__FILE__, __LINE__, "%s", dlerror());
}

@interface Layered : NSObject
@end
@implementation Layered
- (int)layer {
  return 0;
}
@end

@protocol Marked
@end

@interface Layered (Lower) <Marked>
@property(readonly) int added;
@property(class, readonly) int shared;
@end
@implementation Layered (Lower)
- (int)layer {
  return 1;
}
- (int)added {
  return 4;
}
+ (int)shared {
  return 5;
}
@end

@interface Layered (Upper)
@end
@implementation Layered (Upper)
- (int)layer {
  return 2;
}
@end

TEST(a_category_adds_everything_but_ivars) {
  Layered* layered = [[Layered new] autorelease];
  CHECK(layered.added == 4 && Layered.shared == 5 && [layered conformsToProtocol:@protocol(Marked)]);
  CHECK(class_getProperty([Layered class], "added") &&
        class_getProperty(objc_getMetaClass("Layered"), "shared"));
  CHECK(class_getInstanceSize([Layered class]) == sizeof(Class));
}

TEST(a_category_goes_in_front_and_replaces_nothing) {
  Layered* layered = [[Layered new] autorelease];
  CHECK([layered layer] == 2);
  Method* methods = class_copyMethodList([Layered class], NULL);
  for (Method* method = methods; *method; ++method) {
    if (!sel_isEqual(method_getName(*method), @selector(layer))) continue;
    const int layer = ((int (*)(id, SEL))(void*)method_getImplementation(*method))(layered, @selector(layer));
    note((char[]){'0' + layer, '\0'});
  }
  free(methods);
  CHECK_NOTES("2 1 0");
}

TEST(load_goes_to_superclasses_then_classes_then_categories) {
  open_image(PLUGIN);
  CHECK_NOTES("Guest GuestChild Host(Plugin) Guest(Plugin)");
}

static void note_image(const struct mach_header* header) {
  Dl_info image;
  CHECK(dladdr(header, &image) && image.dli_fbase == header);
  note(strstr(image.dli_fname, "plugin") ? "plugin" : "image");
}

TEST(a_load_function_hears_of_each_image_before_its_load_methods) {
  objc_addLoadImageFunc(note_image);
  CHECK_NOTES("image image image");
  open_image(PLUGIN);
  CHECK_NOTES("plugin Guest GuestChild Host(Plugin) Guest(Plugin)");
  CHECK_TEXT(class_getImageName(objc_getClass("Guest")), PLUGIN);
}

TEST(a_category_waits_for_its_class) {
  open_image(EARLY_PLUGIN);
  CHECK_NOTES("");
  open_image(PLUGIN);
  CHECK(strstr(take_notes(), "Guest GuestChild Guest(Early)"));
  CHECK([[[objc_getClass("Guest") new] autorelease] first] == 3);
}

TEST(a_category_reaches_warm_subclasses_while_they_are_sent_to) {
  HostChild* child = [[HostChild new] autorelease];
  __block atomic_int warm = 0, opened = 0;
  run_threads(3, ^(int thread) {
    if (thread == 0) {
      while (warm < 2) sched_yield();
      open_image(PLUGIN);
      opened = 1;
      return;
    }
    CHECK([child first] == 1 && [child second] == 1 && [HostChild first] == 1);
    ++warm;
    // Whoever has seen one of its methods sees the others.
    for (int newest = 1; !opened;) {
      const int seen[] = {[child first], [HostChild first], [child second]};
      for (int i = 0; i < 3; newest = seen[i++]) CHECK(seen[i] >= newest);
    }
    CHECK([child first] == 2 && [child second] == 2 && [HostChild first] == 2);
  });
}

TEST(images_share_a_protocol) {
  open_image(PLUGIN);
  CHECK([Host conformsToProtocol:@protocol(Plugged)]);
  CHECK([objc_getClass("Guest") performSelector:@selector(plugged)] == (id) @protocol(Plugged));
}

TEST(ivars_slide_past_a_superclass_that_has_grown) {
  open_image(PLUGIN);
  Guest* guest = [[objc_getClass("Guest") new] autorelease];
  [guest setOwn:42];
  [guest fill];
  CHECK([guest own] == 42);
  CHECK(ivar_getOffset(class_getInstanceVariable([guest class], "_own")) == 112);
}

@interface Parent : NSObject
@end
@implementation Parent
+ (void)initialize {
  note(class_getName(self));
  [self ping];
}
+ (void)ping {
}
@end

@interface Heir : Parent
@end
@implementation Heir
@end

@interface OwnInitializer : Heir
@end
@implementation OwnInitializer
+ (void)initialize {
  note("own");
}
@end

TEST(initialize_runs_once_a_class_at_its_first_message) {
  Class cls = objc_getClass("OwnInitializer");
  CHECK(class_getInstanceSize(cls) == 8 && class_getClassMethod(cls, @selector(ping)));
  CHECK_NOTES("");
  [cls ping];
  [cls ping];
  [Heir ping];
  CHECK_NOTES("Parent Heir own");
}

static atomic_int slow_finished;

@interface Slow : NSObject
@end
@implementation Slow
+ (void)initialize {
  note("initialize");
  CHECK(![self finished]);
  usleep(50000);
  slow_finished = 1;
}
+ (BOOL)finished {
  return slow_finished;
}
@end

TEST(other_threads_wait_for_initialize) {
  run_threads(4, ^(int thread) {
    usleep(thread * 5000);
    CHECK([Slow finished]);
  });
  CHECK_NOTES("initialize");
}

@interface Throwing : NSObject
@end
@implementation Throwing
+ (void)initialize {
  [[NSException exceptionWithName:@"Failure" reason:@"in initialize" userInfo:nil] raise];
}
@end

TEST(an_exception_from_initialize_reaches_the_sender) {
  CHECK_RAISES("in initialize", [Throwing self]);
  run_threads(1, ^(int thread) {
    CHECK([[[Throwing new] autorelease] class] == [Throwing class]);
  });
}

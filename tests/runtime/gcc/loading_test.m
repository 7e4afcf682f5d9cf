// Modules, and bundles that arrive by dlopen. plugin/ is the bundle.
#import "root.h"

#include <dlfcn.h>
#include <sched.h>

@interface Root (InPlugin)
+ (id)greeting;
@end

@interface Guest : Host
@end
@implementation Guest
@end

@interface Twice : Root
@end
@implementation Twice
- (const char*)origin {
  return "program";
}
@end

static void* load_plugin(void) {
  void* handle = dlopen(PLUGIN, RTLD_NOW);
  if (!handle) fail(__FILE__, __LINE__, "%s", dlerror());
  return handle;
}

static const char* origin_of(const char* class_name) {
  return [(Host*)[objc_getClass(class_name) new] origin];
}

TEST(load_goes_down_the_tree_once_every_class_has_its_superclass) {
  load_plugin();
  CHECK_NOTES("Host(Second) Sibling Late Late(Third) Late(Second) Late(First) Early");
}

TEST(the_earliest_category_that_came_before_its_class_wins) {
  load_plugin();
  CHECK_TEXT(origin_of("Late"), "first");
  CHECK_TEXT(origin_of("Early"), "first");
}

TEST(a_second_class_of_one_name_is_passed_over) {
  load_plugin();
  CHECK_TEXT(origin_of("Twice"), "program");
}

static void note_definition(Class cls, struct objc_category* category) {
  take_notes();
  static char seen[256];
  snprintf(seen + strlen(seen), sizeof seen - strlen(seen), "%s%s%s", *seen ? " " : "", category ? "+" : "",
           class_getName(cls));
  note(seen);
}

// GNUstep Base takes the first class that it hears of as a bundle's principal class, if none is named.
TEST(the_load_callback_hears_of_the_newest_module_first_and_not_of_made_classes) {
  _objc_load_callback = note_definition;
  load_plugin();
  objc_registerClassPair(objc_allocateClassPair([Root class], "Made", 0));
#ifdef __clang__
  CHECK_NOTES("Late +Late Sibling +Host +Late Early +Late");
#else
  CHECK_NOTES("Late +Late Sibling +Late +Host Early +Late");
#endif
}

TEST(a_bundles_category_reaches_a_warm_subclass_with_its_protocol) {
  Guest* guest = [Guest new];
  CHECK_TEXT([guest origin], "host");
  CHECK(objc_getProtocol("Plugged") == NULL);
  load_plugin();
  CHECK_TEXT([guest origin], "plugin");
  CHECK(class_conformsToProtocol([Host class], objc_getProtocol("Plugged")));
}

TEST(constant_strings_get_their_class) {
  load_plugin();
  NXConstantString* greeting = [objc_getClass("Early") greeting];
  CHECK_TEXT([greeting cString], "hello");
  CHECK([greeting length] == 5);
  CHECK_TEXT(object_getClassName(@""), "NXConstantString");
}

TEST(on_impel_a_bundle_outlives_dlclose) {
  if (!on_impel()) return;
  dlclose(load_plugin());
  CHECK_TEXT(origin_of("Guest"), "plugin");
}

static int sends_begun, plugin_has_loaded;

static void load_or_send(int thread) {
  if (thread == 0) {
    while (!__atomic_load_n(&sends_begun, __ATOMIC_ACQUIRE)) sched_yield();
    load_plugin();
    __atomic_store_n(&plugin_has_loaded, 1, __ATOMIC_RELEASE);
    return;
  }
  Guest* guest = [Guest new];
  for (bool must_be_new = false, is_last = false; !is_last;) {
    is_last = __atomic_load_n(&plugin_has_loaded, __ATOMIC_ACQUIRE);
    const char* origin = [guest origin];
    if (is_last || strcmp(origin, "host") != 0) must_be_new = true;
    if (must_be_new) CHECK_TEXT(origin, "plugin");
    __atomic_store_n(&sends_begun, 1, __ATOMIC_RELEASE);
  }
}

TEST(on_impel_a_bundle_may_arrive_while_another_thread_sends) {
  if (on_impel()) run_two_threads(load_or_send);
}

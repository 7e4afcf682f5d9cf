// Finding classes and images, duplicating classes, large and deep classes, and reads beside writers.
#define _GNU_SOURCE
#import "check.h"

#include <dlfcn.h>
#include <impel/category.h>
#include <objc/Protocol.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

@protocol Listed
@end

@interface ListedBase : NSObject <Listed>
@property long number;
@end
@implementation ListedBase
+ (long)answer {
  return 42;
}
@end

@interface ListedChild : ListedBase
@end
@implementation ListedChild
@end

static const char* numbered(const char* stem, int number) {
  static _Thread_local char name[64];
  snprintf(name, sizeof name, "%s%d", stem, number);
  return name;
}

static Class make_class(Class superclass, const char* name) {
  Class cls = objc_allocateClassPair(superclass, name, 0);
  objc_registerClassPair(cls);
  return cls;
}

static Protocol* make_protocol(const char* name, Protocol* first, Protocol* second) {
  Protocol* protocol = objc_allocateProtocol(name);
  protocol_addProtocol(protocol, first);
  protocol_addProtocol(protocol, second);
  objc_registerProtocol(protocol);
  return protocol;
}

// Frees the list.
static bool has_name(const char** names, const char* wanted) {
  bool found = false;
  for (const char** name = names; name && *name; ++name) found |= strcmp(*name, wanted) == 0;
  free(names);
  return found;
}

TEST(a_compiled_class_knows_its_image) {
  const char* program = class_getImageName([ListedBase class]);
  const char* library = class_getImageName([NSObject class]);
  CHECK(strstr(program, "/objc_test") && strstr(library, "libimpel-nsobject"));
  CHECK(strstr(class_getImageName(objc_getClass("Protocol")), "libimpel.so"));
  CHECK(class_getImageName(object_getClass([ListedBase class])) == program);
  CHECK(!class_getImageName(make_class([ListedBase class], "Made")) && !class_getImageName(Nil));
  CHECK(has_name(objc_copyImageNames(NULL), program) && has_name(objc_copyImageNames(NULL), library));
  CHECK(has_name(objc_copyClassNamesForImage(program, NULL), "ListedBase"));
  CHECK(!has_name(objc_copyClassNamesForImage(program, NULL), "NSObject"));
  unsigned count = 1;
  CHECK(!objc_copyClassNamesForImage("none", &count) && count == 0 &&
        !objc_copyClassNamesForImage(NULL, NULL));
}

static int count_classes(const void* image, const char* prefix, Protocol* protocol, Class superclass) {
  __block int count = 0;
  objc_enumerateClasses(image, prefix, protocol, superclass, ^(Class cls, BOOL* stop) {
    ++count;
  });
  return count;
}

TEST(classes_are_enumerated_by_image_and_filters) {
  make_class([ListedBase class], "ListedLater");
  CHECK(count_classes(NULL, "Listed", nil, Nil) == 2 &&
        count_classes(NULL, NULL, @protocol(Listed), Nil) == 2);
  CHECK(count_classes(NULL, NULL, nil, [ListedBase class]) == 1 && count_classes(NULL, "NS", nil, Nil) == 0);
  CHECK(count_classes(OBJC_DYNAMIC_CLASSES, "Listed", nil, Nil) == 1);
  Dl_info library;
  CHECK(dladdr((void*)[NSObject class], &library) &&
        count_classes(library.dli_fbase, "NSObject", nil, Nil) == 1);
  CHECK(count_classes(dlopen(library.dli_fname, RTLD_LAZY), "NSObject", nil, Nil) == 1);
  objc_enumerateClasses(NULL, "Listed", nil, Nil, ^(Class cls, BOOL* stop) {
    note("one");
    *stop = YES;
  });
  CHECK_NOTES("one");
}

static objc_hook_getClass next_class_hook;
static objc_hook_getImageName next_image_hook;

static BOOL supply_class(const char* name, Class* cls) {
  if (strcmp(name, "Supplied") != 0 || objc_getClass(name)) return next_class_hook(name, cls);
  *cls = [ListedChild class];
  return YES;
}

static BOOL supply_image(Class cls, const char** name) {
  if (cls != [ListedChild class]) return next_image_hook(cls, name);
  *name = "supplied";
  return YES;
}

TEST(hooks_supply_classes_and_image_names) {
  objc_setHook_getClass(supply_class, &next_class_hook);
  objc_setHook_getImageName(supply_image, &next_image_hook);
  CHECK(objc_getClass("Supplied") == [ListedChild class] && objc_lookUpClass("Supplied") &&
        !objc_getClass("No"));
  CHECK_TEXT(class_getImageName([ListedChild class]), "supplied");
  CHECK(strstr(class_getImageName([ListedBase class]), "objc_test"));
}

TEST(the_older_names_find_classes) {
  CHECK(objc_get_class("ListedBase") == [ListedBase class] && objc_lookup_class("ListedBase"));
  CHECK(object_isClass(objc_get_meta_class("ListedBase")) && object_isClass([ListedBase class]));
  CHECK(!object_isClass([[ListedBase new] autorelease]) && !object_isClass(nil) && !object_isClass(@"tiny"));
  int count = 0;
  for (void* state = NULL; objc_next_class(&state);) ++count;
  CHECK(count == objc_getClassList(NULL, 0));
}

@interface FromObject : Object
@end
@implementation FromObject
@end

TEST(the_runtimes_root_class_can_be_subclassed) {
  CHECK(class_getSuperclass(objc_getClass("FromObject")) == objc_getClass("Object"));
  CHECK(class_getInstanceSize(objc_getClass("FromObject")) == sizeof(Class));
}

static long minus_one(id self, SEL selector) { return -1; }

TEST(a_duplicate_class_changes_apart_from_its_original) {
  Class twin = objc_duplicateClass([ListedBase class], "Twin", 0);
  CHECK(twin == objc_getClass("Twin") && class_getSuperclass(twin) == [NSObject class] &&
        [twin answer] == 42);
  CHECK(class_getProperty(twin, "number") && class_conformsToProtocol(twin, @protocol(Listed)));
  CHECK(class_getInstanceSize(twin) == class_getInstanceSize([ListedBase class]));
  ListedBase* object = [twin new];
  object.number = 3;
  CHECK(object_getIvar(object, class_getInstanceVariable(twin, "_number")) == (id)3);
  class_replaceMethod(twin, @selector(number), (IMP)(void*)minus_one, "q@:");
  CHECK(object.number == -1 && [[[ListedBase new] autorelease] number] == 0);
  CHECK(!objc_duplicateClass([ListedBase class], "Twin", 0) && !objc_duplicateClass(Nil, "Other", 0));
  [object release];
  objc_disposeClassPair(twin);
}

// Work that grew with the square of this would not finish in the time allowed. The sanitizers are too slow
// for so many, and look for other faults.
enum { kMany = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ? 15000 : 150000 };

TEST(a_class_can_have_very_many_ivars_properties_and_protocols) {
  Class cls = objc_allocateClassPair([ListedBase class], "Large", 0);
  for (int i = 0; i < kMany; ++i) {
    const char* name = numbered("member", i);
    CHECK(class_addIvar(cls, name, 8, 3, "q") && class_addProperty(cls, name, NULL, 0));
    CHECK(class_addProtocol(cls, make_protocol(name, @protocol(NSCopying), nil)));
  }
  for (int i = 0; i < kMany; i += 7) {
    const char* name = numbered("member", i);
    CHECK(ivar_getOffset(class_getInstanceVariable(cls, name)) == 16 + 8 * i &&
          !class_addIvar(cls, name, 8, 3, "q"));
    CHECK(!strcmp(property_getName(class_getProperty(cls, name)), name) &&
          !class_addProperty(cls, name, NULL, 0));
    CHECK(class_conformsToProtocol(cls, objc_getProtocol(name)) &&
          !class_addProtocol(cls, objc_getProtocol(name)));
  }
  CHECK(!class_addProtocol(cls, @protocol(NSCopying)) &&
        !class_conformsToProtocol(cls, @protocol(NSMutableCopying)));
  CHECK(class_getProperty(cls, "number") && !class_getProperty(cls, "none"));
  objc_disposeClassPair(cls);
}

TEST(a_chain_of_classes_can_be_very_deep) {
  Class cls = [ListedBase class];
  for (int i = 0; i < kMany; ++i) cls = make_class(cls, numbered("Deep", i));
  ListedBase* object = [[cls new] autorelease];
  CHECK(object.number == 0 && class_conformsToProtocol(cls, @protocol(Listed)));
}

// There are 2 to the power of its height paths from the top of this ladder to the bottom.
TEST(protocols_can_adopt_each_other_deeply_and_by_many_paths) {
  Protocol* top = @protocol(Listed);
  for (int i = 0; i < kMany / 10; ++i) {
    Protocol* side = make_protocol(numbered("Side", i), top, nil);
    top = make_protocol(numbered("Rung", i), top, side);
  }
  CHECK(protocol_conformsToProtocol(top, objc_getProtocol("Side0")));
  CHECK(!protocol_conformsToProtocol(top, @protocol(NSCopying)));
}

TEST(names_stay_found_while_the_tables_grow_and_shrink) {
  enum { kBatch = 600 };
  Class stable = make_class([ListedBase class], "Stable");
  SEL selector = sel_registerName("stable");
  __block atomic_int added = 0;
  run_threads(3, ^(int thread) {
    for (int round = 0; thread == 0 && round < 8; ++round) {
      for (int i = 0; i < kBatch; ++i, ++added) {
        make_class(stable, numbered("Passing", i));
        const char* name = numbered("growing", added);
        sel_registerName(name);
        class_addProperty(stable, name, NULL, 0);
        class_addProtocol(stable, make_protocol(name, nil, nil));
      }
      for (int i = 0; i < kBatch; ++i) objc_disposeClassPair(objc_getClass(numbered("Passing", i)));
    }
    for (int seen; thread > 0 && (seen = added) < 8 * kBatch;) {
      CHECK(objc_getClass("Stable") == stable && sel_registerName("stable") == selector);
      if (seen == 0) continue;
      const char* name = numbered("growing", seen - 1);
      CHECK(class_getProperty(stable, name) && class_conformsToProtocol(stable, objc_getProtocol(name)));
    }
  });
  CHECK(!objc_getClass("Passing0"));
}

TEST(a_categorys_protocols_and_properties_appear_with_its_methods) {
  enum { kCategories = 2000 };
  Class cls = make_class([ListedBase class], "Extended");
  for (int i = 0; i < kCategories; ++i) make_protocol(numbered("part", i), nil, nil);
  __block atomic_int watched = -1;
  run_threads(2, ^(int thread) {
    for (int i = 0; i < kCategories; ++i) {
      const char* name = numbered("part", i);
      SEL selector = sel_registerName(name);
      void* protocol = objc_getProtocol(name);
      if (thread == 0) {
        for (int spins = 0; watched < i && spins < 10000;) ++spins;
        const impel_category category = {.methods = &(impel_method){(void*)selector, (void*)minus_one},
                                         .method_count = 1,
                                         .properties = &(impel_property){name},
                                         .property_count = 1,
                                         .protocols = &protocol,
                                         .protocol_count = 1};
        CHECK(impel_attach_categories(cls, &category, 1));
        continue;
      }
      watched = i;
      while (i % 2 ? !class_conformsToProtocol(cls, protocol) : !class_respondsToSelector(cls, selector)) {
      }
      CHECK(class_respondsToSelector(cls, selector) && class_conformsToProtocol(cls, protocol));
      CHECK(class_getProperty(cls, name));
    }
  });
}

// The sanitizers have fork handlers of their own, which lock their allocators.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
static void (^with_every_lock_held)(void);

static void before_fork(void) {
  if (with_every_lock_held) with_every_lock_held();
}

// Registered before the runtime's own handler, which takes all its locks, and so called after it.
static void register_first(void) { pthread_atfork(before_fork, NULL, NULL); }
__attribute__((section(".preinit_array"), used)) static void (*const register_early)(void) = register_first;

TEST(reading_waits_for_no_lock) {
  Class cls = [ListedBase class];
  with_every_lock_held = ^{
    CHECK(objc_getClass("ListedBase") == cls && !objc_getClass("None") && objc_getProtocol("Listed"));
    SEL number = sel_registerName("number");
    CHECK(sel_registerTypedName_np("number", "q16@0:8") && sel_copyTypes_np("number", NULL, 0) > 0);
    CHECK(class_getInstanceMethod(cls, number) && class_getInstanceVariable(cls, "_number"));
    CHECK(class_getProperty(cls, "number") && class_conformsToProtocol(cls, @protocol(Listed)));
    void* lists[] = {objc_copyClassList(NULL),          objc_copyProtocolList(NULL),
                     class_copyMethodList(cls, NULL),   class_copyIvarList(cls, NULL),
                     class_copyPropertyList(cls, NULL), class_copyProtocolList(cls, NULL)};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; ++i) {
      CHECK(lists[i]);
      free(lists[i]);
    }
    note("read");
  };
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, NULL, 0);
  CHECK_NOTES("read");
}
#endif

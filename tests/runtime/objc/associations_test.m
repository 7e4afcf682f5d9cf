// Associated objects.
#import "check.h"

#include <Block.h>

static char key;

static const char* name_at(id owner, const void* at) {
  @autoreleasepool {
    return ((Tracked*)objc_getAssociatedObject(owner, at)).name;
  }
}

TEST(each_policy_owns_as_it_says) {
  const struct {
    objc_AssociationPolicy policy;
    const char *held, *on_release, *on_removal;
  } cases[] = {
      {OBJC_ASSOCIATION_ASSIGN, "value", "value", ""},
      {OBJC_ASSOCIATION_RETAIN_NONATOMIC, "value", "", "value"},
      {OBJC_ASSOCIATION_RETAIN, "value", "", "value"},
      {OBJC_ASSOCIATION_COPY_NONATOMIC, "copy", "value", "copy"},
      {OBJC_ASSOCIATION_COPY, "copy", "value", "copy"},
  };
  id owner = [[NSObject new] autorelease];
  for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; ++i) {
    id value = [i % 2 ? [Reentrant class] : [Tracked class] newNamed:"value"];
    objc_setAssociatedObject(owner, &key, value, cases[i / 2].policy);
    CHECK_TEXT(name_at(owner, &key), cases[i / 2].held);
    [value release];
    CHECK_NOTES(cases[i / 2].on_release);
    objc_setAssociatedObject(owner, &key, nil, cases[i / 2].policy);
    CHECK_NOTES(cases[i / 2].on_removal);
    CHECK(objc_getAssociatedObject(owner, &key) == nil);
  }
}

static void attach(id owner, const void* at, const char* name) {
  id value = [Tracked newNamed:name];
  objc_setAssociatedObject(owner, at, value, OBJC_ASSOCIATION_RETAIN);
  [value release];
}

TEST(associations_end_with_their_owner_whatever_its_class) {
  id owner = [Tracked newNamed:"owner"];
  attach(owner, &key, "value");
  CHECK(*(Class*)owner == [Tracked class]);
  object_setClass(owner, [Reentrant class]);
  CHECK_TEXT(name_at(owner, &key), "value");
  [owner release];
  CHECK_NOTES("owner value");
}

TEST(an_object_has_any_number_of_keys) {
  id owner = [[NSObject new] autorelease];
  for (long i = 0; i < 100000; ++i) objc_setAssociatedObject(owner, (void*)i, (id)(i * 8 + 8), 0);
  for (long i = 0; i < 100000; ++i) CHECK(objc_getAssociatedObject(owner, (void*)i) == (id)(i * 8 + 8));
  objc_removeAssociatedObjects(owner);
  CHECK(objc_getAssociatedObject(owner, (void*)5) == nil);
}

TEST(objects_with_no_header_own_associations) {
  Class on_stack = [NSObject class];
  int captured = 1;
  id block = Block_copy(^{
    return captured;
  });
  id owners[] = { [NSObject class], @"a literal string", @"tiny", block, (id)&on_stack, @protocol(NSObject) };
  for (size_t i = 0; i < sizeof owners / sizeof *owners; ++i) {
    attach(owners[i], &key, "value");
    CHECK_TEXT(name_at(owners[i], &key), "value");
    objc_removeAssociatedObjects(owners[i]);
    CHECK_NOTES("value");
  }
  attach(block, &key, "block's");
  Block_release(block);
  CHECK_NOTES("block's");
}

TEST(an_atomic_get_outlives_a_replacement) {
  id owner = [[NSObject new] autorelease];
  attach(owner, &key, NULL);
  run_threads(3, ^(int thread) {
    for (int i = 0; i < 20000; ++i) {
      @autoreleasepool {
        if (thread == 0) attach(owner, &key, NULL);
        CHECK([objc_getAssociatedObject(owner, &key) retainCount] > 0);
      }
    }
  });
}

@interface NSObject (Labelled)
@property(retain) id label;
@end
@implementation NSObject (Labelled)
- (id)label {
  return objc_getAssociatedObject(self, _cmd);
}
- (void)setLabel:(id)label {
  objc_setAssociatedObject(self, @selector(label), label, OBJC_ASSOCIATION_RETAIN);
}
@end

TEST(cmd_and_a_selector_literal_are_one_key) {
  NSObject* owner = [[NSObject new] autorelease];
  owner.label = @"text";
  CHECK([owner.label isEqual:@"text"]);
  CHECK([owner performSelector:sel_registerName("label")] == owner.label);
}

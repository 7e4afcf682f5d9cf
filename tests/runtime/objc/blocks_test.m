// Blocks, and blocks as methods, without ARC.
#import "check.h"

#include <Block_private.h>

typedef int (^Counter)(void);

static Counter new_counter(void) {
  __block int count = 0;
  Tracked* captured = [Tracked newNamed:"captured"];
  Counter inner = ^{
    return captured ? ++count : 0;
  };
  Counter outer = Block_copy(^{
    return inner();
  });
  [captured release];
  count = 10;
  return outer;
}

TEST(a_copied_block_keeps_what_it_captured) {
  Counter counter = new_counter();
  CHECK(counter() == 11 && Block_copy(counter) == counter && [counter retain] == counter);
  Block_release(counter);
  [counter release];
  CHECK(counter() == 12);
  CHECK_NOTES("");
  [counter release];
  CHECK_NOTES("captured");
}

TEST(blocks_share_a_variable_and_do_not_retain_its_value) {
  __block id shared = [Tracked newNamed:"value"];
  void (^clear)(void) = Block_copy(^{
    [shared release];
    shared = nil;
  });
  id (^read)(void) = [^{
    return shared;
  } copy];
  clear();
  CHECK_NOTES("value");
  CHECK(read() == nil && shared == nil);
  Block_release(clear);
  Block_release(read);
}

TEST(blocks_are_objects) {
  int captured = 1;
  Counter global = ^{
    return 0;
  };
  Counter stack = ^{
    return captured;
  };
  Counter heap = [[stack copy] autorelease];
  CHECK([global copy] == global && [stack retain] == stack && heap != stack);
  [global release];
  [stack release];
  CHECK_TEXT(object_getClassName(heap), "_NSConcreteMallocBlock");
  CHECK([stack isKindOfClass:objc_getClass("_NSBlock")] && [global isKindOfClass:[NSObject class]]);
  CHECK_TEXT(_Block_signature(heap), "i8@?0");
  CHECK(!_Block_isDeallocating(heap) && _Block_tryRetain(heap));
  Block_release(heap);
}

TEST(a_blocks_count_survives_contention) {
  Counter counter = new_counter();
  run_threads(4, ^(int thread) {
    for (int i = 0; i < 20000; ++i) Block_release(Block_copy(counter));
  });
  CHECK_NOTES("");
  Block_release(counter);
  CHECK_NOTES("captured");
}

typedef struct {
  long words[5];
} Large;

@protocol Added
@optional
- (double)scale:(double)value by:(int)factor;
- (Large)spread:(long)value;
@end

TEST(a_block_can_be_a_method) {
  id<Added> object = (id)[[NSObject new] autorelease];
  Tracked* captured = [Tracked newNamed:"captured"];
  id scale = ^(id self, double value, int factor) {
    return self == object && captured ? value * factor : 0;
  };
  char* types = block_copyIMPTypeEncoding_np(scale);
  CHECK_TEXT(types, "d28@0:8d16i24");
  IMP method = imp_implementationWithBlock(scale);
  class_addMethod([NSObject class], @selector(scale:by:), method, types);
  free(types);
  IMP spread = imp_implementationWithBlock(^(id self, long value) {
    return (Large){{value, 0, 0, 0, (long)self}};
  });
  class_addMethod([NSObject class], @selector(spread:), spread, "{?=[5q]}@:q");
  [captured release];

  CHECK([object scale:1.5 by:4] == 6);
  CHECK([object spread:7].words[0] == 7 && [object spread:7].words[4] == (long)object);
  CHECK(imp_getBlock(method) != nil && imp_removeBlock(method));
  CHECK_NOTES("captured");
  CHECK(imp_getBlock(method) == nil && !imp_removeBlock(method));
  CHECK(imp_getBlock(objc_msgSend) == nil && !imp_removeBlock(objc_msgSend));
  CHECK(block_copyIMPTypeEncoding_np(^(int not_self){
        }) == NULL);
}

TEST(many_block_methods_need_no_writable_code) {
  enum { kCount = 5000 };
  static IMP methods[kCount];
  for (int i = 0; i < kCount; ++i) {
    methods[i] = imp_implementationWithBlock(^{
      return i;
    });
  }
  FILE* maps = fopen("/proc/self/maps", "r");
  char line[4400], permissions[5];
  uintptr_t start, end;
  int holding = 0;
  while (fgets(line, sizeof line, maps) && sscanf(line, "%lx-%lx %4s", &start, &end, permissions) == 3) {
    if ((uintptr_t)methods[0] < start || (uintptr_t)methods[0] >= end) continue;
    CHECK(permissions[1] == '-');
    ++holding;
  }
  fclose(maps);
  CHECK(holding == 1);
  for (int i = 0; i < kCount; ++i) {
    CHECK(((int (*)(id, SEL))(void*)methods[i])(nil, NULL) == i && imp_removeBlock(methods[i]));
  }
}

// Instances that class_createInstance() does not simply make: copies, those in the caller's memory, recycled
// ones, and those that need more alignment than malloc gives.
#import "check.h"

#include <objc/objc-arc.h>
#include <sys/mman.h>

@interface Cell : NSObject {
 @public
  long value;
  id unknown;
}
@end
@implementation Cell
@end

// Lives in memory that it does not own, as an object in an arena does.
@interface ArenaCell : Cell
@end
@implementation ArenaCell
- (void)dealloc {
  note("dealloc");
  if (self->value < 0) [super dealloc];
  objc_destructInstance(self);
}
@end

static void use_and_release(Cell* cell) {
  id weak = nil;
  CHECK([cell retainCount] == 1 && objc_retain(cell) == cell && [[cell retain] retainCount] == 3);
  objc_release(cell);
  objc_initWeak(&weak, cell);
  Tracked* value = [Tracked newNamed:"value"];
  objc_setAssociatedObject(cell, &weak, value, OBJC_ASSOCIATION_RETAIN);
  [value release];
  @autoreleasepool {
    CHECK(objc_loadWeak(&weak) == cell && objc_getAssociatedObject(cell, &weak) == value);
    [cell autorelease];
  }
  CHECK([cell retainCount] == 1);
  CHECK_NOTES("");
  [cell release];
  CHECK(objc_loadWeakRetained(&weak) == nil);
  objc_destroyWeak(&weak);
}

TEST(an_instance_in_the_callers_memory_writes_nothing_outside_it) {
  const size_t size = class_getInstanceSize([ArenaCell class]);
  for (size_t offset = 32; offset <= 40; offset += 8) {
    _Alignas(16) unsigned char arena[128];
    memset(arena, 0xab, sizeof arena);
    Cell* cell = objc_constructInstance([ArenaCell class], memset(arena + offset, 0, size));
    CHECK((void*)cell == arena + offset && [cell class] == [ArenaCell class]);
    use_and_release(cell);
    CHECK_NOTES("dealloc value");
    objc_release(objc_retain(cell));  // as ARC may, in the rest of a -dealloc
    for (size_t i = 0; i < sizeof arena; ++i) CHECK(arena[i] == 0xab || i - offset < size);
  }
}

TEST(an_instance_in_the_callers_memory_can_follow_an_unmapped_page) {
  enum { kPage = 65536 };
  char* pages = mmap(NULL, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages, kPage, PROT_NONE) == 0);
  Cell* cell = objc_constructInstance([Cell class], pages + kPage);
  // Its count follows it to another class, and to a class of its own.
  CHECK(object_setClass(cell, [ArenaCell class]) == [Cell class]);
  CHECK(object_addMethod_np(cell, sel_registerName("own"), (IMP)(void*)objc_retain, "@@:"));
  use_and_release(cell);
  CHECK_NOTES("dealloc value");
}

TEST(an_instance_in_memory_from_malloc_is_freed_by_its_last_release) {
  use_and_release(objc_constructInstance([Cell class], calloc(1, class_getInstanceSize([Cell class]))));
  CHECK_NOTES("value");
  use_and_release([Cell new]);
  CHECK_NOTES("value");
}

TEST(constructing_refuses_bad_arguments) {
  long bytes[4] = {0};
  CHECK(!objc_constructInstance(Nil, bytes) && !objc_constructInstance([Cell class], NULL));
  CHECK(!objc_constructInstance([Cell class], (char*)bytes + 1) && !objc_destructInstance(nil));
}

TEST(a_wiped_instance_can_be_given_a_class_again) {
  Cell* cell = [ArenaCell new];
  [cell release];
  CHECK_NOTES("dealloc");
  memset((void*)cell, 0, class_getInstanceSize([Cell class]));
  CHECK(object_setClass(cell, [Cell class]) == Nil && object_getClass(cell) == [Cell class]);
  use_and_release(cell);
  CHECK_NOTES("value");
}

TEST(raw_memory_that_is_given_a_class_is_not_counted) {
  _Alignas(16) long words[8] = {0};
  id object = (id)&words[2];
  CHECK(object_setClass(object, [Cell class]) == Nil && objc_retain(object) == object);
  CHECK(words[0] == 0 && words[1] == 0);
}

TEST(a_copy_has_the_bytes_and_not_the_count) {
  Cell* cell = [[class_createInstance([Cell class], 16) autorelease] retain];
  cell->value = 6;
  strcpy(object_getIndexedIvars(cell), "extra");
  objc_setAssociatedObject(cell, "key", cell, OBJC_ASSOCIATION_ASSIGN);
  Cell* copy = [object_copy(cell, 4096) autorelease];
  CHECK(copy != cell && [copy class] == [Cell class] && copy->value == 6 && [copy retainCount] == 1);
  CHECK_TEXT(object_getIndexedIvars(copy), "extra");
  CHECK(!objc_getAssociatedObject(copy, "key") && ((char*)object_getIndexedIvars(copy))[4095] == 0);
  CHECK(!object_copy(nil, 0) && object_copy([Cell class], 0) == [Cell class] && !object_copy(cell, SIZE_MAX));
  [cell release];
}

TEST(an_ivar_of_unknown_ownership_can_be_set_as_strong) {
  Cell* cell = [[Cell new] autorelease];
  Tracked* value = [Tracked newNamed:"value"];
  Ivar ivar = object_setInstanceVariableWithStrongDefault(cell, "unknown", value);
  [value release];
  CHECK(cell->unknown == value && object_setInstanceVariableWithStrongDefault(cell, "value", (void*)64));
  CHECK_NOTES("");
  object_setIvarWithStrongDefault(cell, ivar, nil);
  CHECK_NOTES("value");
  CHECK(cell->value == 64);
}

typedef struct {
  _Alignas(8192) char bytes[8];
} Page;

#define ALIGNED_CLASS(name, ...) \
  @interface name : Cell {       \
    __VA_ARGS__;                 \
  }                              \
  @end                           \
  @implementation name           \
  @end

ALIGNED_CLASS(AlignedByType, Page aligned)
ALIGNED_CLASS(AlignedByAttribute, char aligned __attribute__((aligned(4096))))
ALIGNED_CLASS(AlignedAfterLittlePadding, char before[4000]; char aligned __attribute__((aligned(4096))))
ALIGNED_CLASS(AlignedToTheEnd, char before[3000]; char aligned[4096] __attribute__((aligned(4096))))
ALIGNED_CLASS(AlignedToALine, char before[32]; char aligned __attribute__((aligned(64))))

static void check_alignment(Class cls, size_t alignment) {
  const ptrdiff_t offset = ivar_getOffset(class_getInstanceVariable(cls, "aligned"));
  for (int i = 0; i < 8; ++i) {
    id object = [[cls new] autorelease];
    id copy = [object_copy(object, 0) autorelease];
    CHECK(((uintptr_t)object + offset) % alignment == 0 && ((uintptr_t)copy + offset) % alignment == 0);
  }
  use_and_release([cls new]);
  CHECK_NOTES("value");
}

TEST(compiled_ivars_keep_any_alignment) {
  check_alignment([AlignedByType class], 8192);
  check_alignment([AlignedByAttribute class], 4096);
  check_alignment([AlignedAfterLittlePadding class], 4096);
  check_alignment([AlignedToTheEnd class], 4096);
  check_alignment([AlignedToALine class], 64);
  check_alignment(objc_allocateClassPair([AlignedByType class], "Inherited", 0), 8192);
}

TEST(added_ivars_keep_any_alignment) {
  for (int log2 = 10; log2 <= 17; ++log2) {
    Class cls = objc_allocateClassPair([Cell class], "Added", 0);
    CHECK(class_addIvar(cls, "aligned", 1, log2, "c"));
    objc_registerClassPair(cls);
    @autoreleasepool {
      check_alignment(cls, (size_t)1 << log2);
    }
    objc_disposeClassPair(cls);
  }
}

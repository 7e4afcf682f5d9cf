// C++ ivars of an instance in the caller's memory, and the atomic copy of a C++ value.
#import "check.h"

IMPEL_API void objc_copyCppObjectAtomic(void* to, const void* from, void (*copy)(void*, const void*));

namespace {

bool inner_throws = false;

template <bool kInner>
struct Part {
  Part() {
    if (kInner && inner_throws) throw 1;
    note(kInner ? "+inner" : "+outer");
  }
  ~Part() { note(kInner ? "-inner" : "-outer"); }
};

}  // namespace

@interface OuterPart : NSObject {
  Part<false> outer;
}
@end
@implementation OuterPart
@end

@interface InnerPart : OuterPart {
  Part<true> inner;
}
@end
@implementation InnerPart
@end

TEST(an_instance_in_the_callers_memory_constructs_and_destroys_its_ivars) {
  long bytes[4] = {};
  id object = objc_constructInstance([InnerPart class], bytes);
  CHECK_NOTES("+outer +inner");
  CHECK(objc_destructInstance(object) == bytes);
  CHECK_NOTES("-inner -outer");

  inner_throws = true;
  try {
    objc_constructInstance([InnerPart class], bytes);
  } catch (int) {
    note("caught");
  }
  CHECK_NOTES("+outer -outer caught");
}

TEST(a_cxx_value_is_copied_atomically) {
  __block long total = 0;
  const long one = 1;
  run_threads(4, ^(int) {
    for (int i = 0; i < 1000; ++i) {
      objc_copyCppObjectAtomic(&total, &one, [](void* to, const void* from) {
        *static_cast<long*>(to) += *static_cast<const long*>(from);
      });
    }
  });
  CHECK(total == 4000);
}

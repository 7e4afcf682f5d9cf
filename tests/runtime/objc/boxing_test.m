// A Foundation can have other languages' exceptions caught as objects.
#import "exceptions_test.h"

#include <objc/hooks.h>
#include <unwind.h>

@interface Box : NSObject {
  struct _Unwind_Exception* _exception;
}
@end

@implementation Box
+ (id)exceptionWithForeignException:(struct _Unwind_Exception*)exception {
  Box* box = [[self new] autorelease];
  box->_exception = exception;
  return box;
}
- (void)rethrow {
  struct _Unwind_Exception* exception = _exception;
  _exception = NULL;
  _Unwind_Resume_or_Rethrow(exception);
}
- (void)dealloc {
  if (_exception) _Unwind_DeleteException(_exception);
  [super dealloc];
}
@end

static Class box_class(int64_t exception_class) { return [Box class]; }

TEST(a_box_owns_the_foreign_exception) {
  _objc_class_for_boxing_foreign_exception = box_class;
  @autoreleasepool {
    @try {
      throw_foreign();
    } @catch (NSException* wrong) {
      note("wrong");
    } @catch (Box* box) {
      note("boxed");
    }
    note("after");
  }
  CHECK_NOTES("boxed after deleted");
  CHECK(cxx_is_idle());
}

TEST(throwing_a_box_throws_what_is_in_it) {
  _objc_class_for_boxing_foreign_exception = box_class;
  CHECK(catch_cxx(^{
          @try {
            throw_cxx(7);
          } @catch (id box) {
            note(object_getClassName(box));
            @throw;
          }
        }) == 7);
  CHECK_NOTES("Box destroyed");
  CHECK(cxx_is_idle());
}

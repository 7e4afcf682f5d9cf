// Objective-C++: exceptions that cross between the languages, and C++ values inside objects and blocks.
#include <Block.h>
#include <unwind.h>

#include <exception>
#include <stdexcept>

#include "exceptions_test.m"

namespace {

struct Noted {
  const char* name;
  int value = 0;
  ~Noted() { note(name); }
};

}  // namespace

void throw_cxx(int value) { throw Noted{"destroyed", value}; }

int catch_cxx(void (^body)(void)) {
  try {
    body();
  } catch (const Noted& caught) {
    return caught.value;
  }
  return 0;
}

bool cxx_is_idle() { return std::uncaught_exceptions() == 0 && !std::current_exception(); }

void throw_foreign() {
  static _Unwind_Exception exception;
  exception.exception_class = 0x54455354;
  exception.exception_cleanup = [](_Unwind_Reason_Code, _Unwind_Exception*) { note("deleted"); };
  _Unwind_RaiseException(&exception);
}

TEST(cxx_handlers_catch_objects_and_destructors_run) {
  try {
    Noted local{"unwound"};
    [[[NSObject new] autorelease] copy];
  } catch (const std::exception&) {
    note("wrong");
  } catch (Tracked*) {
    note("wrong");
  } catch (NSException* exception) {
    note(exception.name.UTF8String);
  }
  CHECK_NOTES("unwound NSInvalidArgumentException");
}

TEST(an_exception_pointer_carries_an_object) {
  std::exception_ptr kept;
  try {
    throw [NSException exceptionWithName:@"Name" reason:@"kept" userInfo:nil];
  } catch (...) {
    kept = std::current_exception();
  }
  CHECK_RAISES("kept", std::rethrow_exception(kept));
  CHECK(cxx_is_idle());
}

TEST(a_handler_for_a_cxx_pointer_does_not_take_an_object) {
  try {
    throw_object([[Tracked new] autorelease]);
  } catch (void*) {
    note("void*");
  } catch (const void*) {
    note("const void*");
  } catch (const volatile void* const&) {
    note("reference");
  } catch (Noted*) {
    note("Noted*");
  } catch (int Noted::*) {
    note("member");
  } catch (long) {
    note("long");
  } catch (Tracked*) {
    note("object");
  }
  CHECK_NOTES("object");
}

TEST(a_handler_for_an_object_does_not_take_a_cxx_pointer) {
  int value = 0;
  try {
    throw &value;
  } catch (id) {
    note("wrong");
  } catch (void* pointer) {
    note(pointer == &value ? "pointer" : "another");
  }
  CHECK_NOTES("pointer");
}

TEST(plain_cxx_catches_and_throws_an_id) {
  id object = [[Tracked new] autorelease];
  CHECK(catch_id_in_plain_cxx(throw_object, object) == object);
  @try {
    throw_id_in_plain_cxx(object);
  } @catch (Tracked* caught) {
    note(caught == object ? "caught" : "another");
  }
  CHECK_NOTES("caught");
}

TEST(cxx_rethrows_an_object_and_counts_it_as_uncaught) {
  struct Counter {
    ~Counter() { note(std::uncaught_exceptions() == 1 ? "one" : "wrong"); }
  };
  try {
    Counter outer;
    try {
      Counter inner;
      throw_object(@"thrown");
    } catch (...) {
      CHECK(std::uncaught_exceptions() == 0);
      throw;
    }
  } catch (NSString* caught) {
    note(caught.UTF8String);
  }
  CHECK_NOTES("one one thrown");
  CHECK(cxx_is_idle());
}

TEST(an_object_can_be_nested_in_a_cxx_exception) {
  try {
    try {
      throw_object(@"cause");
    } catch (id) {
      std::throw_with_nested(std::runtime_error{"effect"});
    }
  } catch (const std::runtime_error& error) {
    note(error.what());
    try {
      std::rethrow_if_nested(error);
    } catch (void*) {
      note("wrong");
    } catch (NSString* cause) {
      note(cause.UTF8String);
    }
  }
  CHECK_NOTES("effect cause");
  CHECK(cxx_is_idle());
}

TEST(an_exception_pointer_is_rethrown_by_several_threads) {
  std::exception_ptr kept;
  try {
    throw_object([NSException exceptionWithName:@"Name" reason:@"shared" userInfo:nil]);
  } catch (...) {
    kept = std::current_exception();
  }
  run_threads(3, ^(int) {
    CHECK_RAISES("shared", pass_through_both(^{
                   std::rethrow_exception(kept);
                 }));
    CHECK(cxx_is_idle());
  });
}

template <char kName>
struct Member {
  Member() { note((const char[]){'+', kName, '\0'}); }
  ~Member() { note((const char[]){'-', kName, '\0'}); }
};

@interface CxxBase : NSObject {
  Member<'b'> _base;
}
@end
@implementation CxxBase
@end

@interface CxxDerived : CxxBase {
  Member<'d'> _derived;
}
@end
@implementation CxxDerived
@end

TEST(cxx_ivars_are_constructed_and_destroyed_in_order) {
  [[CxxDerived new] release];
  CHECK_NOTES("+b +d -d -b");
}

// Copying one calls the runtime, and takes long enough to be torn.
struct Twins {
  long first = 0, second = 0;
  Twins() = default;
  Twins(const Twins& other) { *this = other; }
  Twins& operator=(const Twins& other) {
    first = other.first;
    @synchronized([Tracked class]) {
      second = other.second;
    }
    return *this;
  }
};

@interface CxxHolder : NSObject
@property Twins twins;
@end
@implementation CxxHolder
@end

TEST(an_atomic_cxx_property_is_never_torn) {
  CxxHolder* holder = [[CxxHolder new] autorelease];
  run_threads(3, ^(int) {
    for (long i = 0; i < 5000; ++i) {
      Twins twins;
      twins.first = twins.second = i;
      holder.twins = twins;
      twins = holder.twins;
      CHECK(twins.first == twins.second);
    }
  });
}

TEST(a_block_variable_is_moved_and_destroyed) {
  int (^read)(void);
  {
    __block Noted variable{"variable", 1};
    read = Block_copy(^{
      return variable.value;
    });
    variable.value = 2;
  }
  CHECK_NOTES("variable");
  CHECK(read() == 2);
  Block_release(read);
  CHECK_NOTES("variable");
}

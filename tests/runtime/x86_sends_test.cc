// The sends and lookups of x86-64.
#include <objc/message.h>

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

struct Large {
  std::array<uintptr_t, 4> words;
};

#if __has_include(<sys/rseq.h>)
// Each call must be a hit, which leaves this thread pointing at a sequence in the entry point's own cache
// line.
void expect_to_arm(auto entry, auto call) {
  auto* area =
      reinterpret_cast<volatile rseq*>(static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
  const auto line = reinterpret_cast<uintptr_t>(entry);
  uintptr_t start_line = 0;
  // Again if the kernel interrupted, since it then clears the pointer or aborts into another sequence.
  for (int attempt = 0; attempt < 100 && start_line != line; ++attempt) {
    area->rseq_cs = 0;
    call();
    if (const auto* armed = reinterpret_cast<const rseq_cs*>(area->rseq_cs))
      start_line = armed->start_ip / 64 * 64;
  }
  EXPECT_EQ(start_line, line);
}

template <typename Result>
void expect_a_hit_to_arm(auto entry) {
  Class cls = new_class();
  add(cls, numbered(0), as_imp([](id, SEL) { return Result{}; }));
  OnStack object{cls};
  const auto call = [&, selector = numbered(0)] {
    reinterpret_cast<Result (*)(void*, SEL)>(entry)(&object, selector);
  };
  call();
  expect_to_arm(entry, call);
}

TEST(X86Sends, EachArmsItsOwnSequence) {
  if (!under_rseq()) GTEST_SKIP() << "epochs arm nothing";
  expect_a_hit_to_arm<long>(objc_msgSend);
  expect_a_hit_to_arm<long double>(objc_msgSend_fpret);
  expect_a_hit_to_arm<Large>(objc_msgSend_stret);
}

TEST(X86Sends, EachLookupFindsADisplacedEntryInItsOwnSequence) {
  if (!under_rseq()) GTEST_SKIP() << "epochs arm nothing";
  // This policy never rearranges a table, so many of these lie away from their home slots.
  const ScopedOption policy{IMPEL_OPTION_POLICY, "rehash"};
  constexpr size_t kMethods = 90;
  OnStack object{class_with_methods(kMethods)};
  objc_super super{reinterpret_cast<id>(&object), object.isa};
  for (size_t i = 0; i < kMethods; ++i) send(&object, numbered(i));
  for (size_t i = 0; i < kMethods; ++i) {
    SEL name = numbered(i);
    expect_to_arm(objc_msg_lookup, [&] { objc_msg_lookup(super.receiver, name); });
    expect_to_arm(objc_msg_lookup_super, [&] { objc_msg_lookup_super(&super, name); });
    expect_to_arm(class_getMethodImplementation, [&] { class_getMethodImplementation(object.isa, name); });
    expect_to_arm(class_respondsToSelector, [&] { class_respondsToSelector(object.isa, name); });
  }
}
#endif

TEST(X86Sends, EachFindsTheClassOfEveryTag) {
  Class cls = new_class();
  add(cls, numbered(0), as_imp([](uintptr_t self, SEL) { return self; }));
  add(cls, numbered(1), as_imp([](uintptr_t self, SEL) -> long double { return self; }));
  add(cls, numbered(2), as_imp([](uintptr_t self, SEL) { return Large{{self}}; }));
  const auto call = []<typename Result>(Result, auto entry, uintptr_t receiver, size_t selector) {
    return reinterpret_cast<Result (*)(uintptr_t, SEL)>(entry)(receiver, numbered(selector));
  };
  for (uintptr_t tag = 1; tag <= OBJC_SMALL_OBJECT_MASK; ++tag) {
    ASSERT_TRUE(objc_registerSmallObjectClass_np(cls, tag));
    const uintptr_t receiver = 42 << OBJC_SMALL_OBJECT_SHIFT | tag;
    EXPECT_EQ(call(uintptr_t{}, objc_msgSend, receiver, 0), receiver);
    EXPECT_EQ(call(0.0L, objc_msgSend_fpret, receiver, 1), receiver);
    EXPECT_EQ(call(Large{}, objc_msgSend_stret, receiver, 2).words[0], receiver);
    id small = reinterpret_cast<id>(receiver);
    SEL name = numbered(0);
    EXPECT_EQ(objc_msg_lookup(small, name), class_getMethodImplementation(cls, name));
#if __has_include(<sys/rseq.h>)
    if (!under_rseq()) continue;
    expect_to_arm(objc_msgSend, [&] { send(small, name); });
    expect_to_arm(objc_msg_lookup, [&] { objc_msg_lookup(small, name); });
#endif
  }
}

}  // namespace
}  // namespace impel::test

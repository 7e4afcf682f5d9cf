// A cache remembers that a class lacks a method, and forgets it when that stops being true.
#include <functional>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

// Only an initialised class caches anything.
Class warm_subclass_of(Class root) {
  OnStack object{new_class(root)};
  send(&object, numbered(0));
  return object.isa;
}

TEST(Absence, IsSearchedForOnceUnderEveryPolicy) {
  for (const std::string& policy : choices(IMPEL_OPTION_POLICY)) {
    const ScopedOption chosen{IMPEL_OPTION_POLICY, policy};
    Class leaf = warm_subclass_of(class_with_methods(1));
    for (int i = 0; i < 10; ++i) EXPECT_FALSE(class_respondsToSelector(leaf, numbered(1)));
    EXPECT_EQ(class_getMethodImplementation(leaf, numbered(1)), _objc_msgForward);
    EXPECT_EQ(class_getInstanceMethod(leaf, numbered(1)), nullptr);
    EXPECT_EQ(statistics(leaf).misses, 2) << policy;
  }
}

TEST(Absence, IsToldFromAMethodWhereverItLies) {
  const ScopedOption crowded{IMPEL_OPTION_POLICY, "rehash:fill=1"};
  Class leaf = warm_subclass_of(class_with_methods(32));
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t i = 0; i < 64; ++i) EXPECT_EQ(class_respondsToSelector(leaf, numbered(i)), i < 32) << i;
  }
  EXPECT_EQ(statistics(leaf).misses, 64);
}

TEST(Absence, EndsWithEveryKindOfChange) {
  const std::vector<std::function<void(Class, Class)>> changes{
      [](Class root, Class) { add(root, numbered(1), returning(1)); },
      [](Class, Class leaf) { add(leaf, numbered(1), returning(1)); },
      [](Class root, Class) { class_replaceMethod(root, numbered(1), returning(1), "q@:"); },
      [](Class root, Class) { EXPECT_TRUE(attach(root, {method(numbered(1), 1)})); },
      [](Class, Class leaf) { class_setSuperclass(leaf, class_with_methods(2)); }};
  for (const std::string& invalidation : choices(IMPEL_OPTION_INVALIDATION)) {
    const ScopedOption chosen{IMPEL_OPTION_INVALIDATION, invalidation};
    for (const auto& change : changes) {
      Class root = class_with_methods(1);
      OnStack object{warm_subclass_of(root)};
      ASSERT_FALSE(class_respondsToSelector(object.isa, numbered(1)));
      change(root, object.isa);
      EXPECT_TRUE(class_respondsToSelector(object.isa, numbered(1)));
      EXPECT_EQ(send(&object, numbered(1)), 1);
    }
  }
}

int resolver_calls;

TEST(Absence, DoesNotSpareAResolverEvenOneThatComesLater) {
  IMP declining = as_imp([](id, SEL, SEL) { return BOOL{++resolver_calls < 0}; });
  // A root's instance method answers a class message too.
  for (const bool on_metaclass : {true, false}) {
    Class root = class_with_methods(1);
    Class leaf = warm_subclass_of(root);
    for (const auto& [cls, resolver] :
         {std::pair{leaf, "resolveInstanceMethod:"}, std::pair{metaclass(leaf), "resolveClassMethod:"}}) {
      resolver_calls = 0;
      EXPECT_FALSE(class_respondsToSelector(cls, numbered(1)));
      add(on_metaclass ? metaclass(root) : root, resolver, declining);
      for (int i = 0; i < 3; ++i) EXPECT_FALSE(class_respondsToSelector(cls, numbered(1)));
      EXPECT_EQ(resolver_calls, 3) << resolver;
    }
  }
}

id next_target;

TEST(Absence, AForwardingTargetIsAskedForAtEverySend) {
  OnStack proxy{new_class()}, first{new_class()}, second{new_class()};
  add(proxy.isa, "forwardingTargetForSelector:", as_imp([](id, SEL, SEL) { return next_target; }));
  add(first.isa, numbered(0), returning(1));
  add(second.isa, numbered(0), returning(2));
  for (int i = 0; i < 10; ++i) {
    next_target = reinterpret_cast<id>(i % 2 == 0 ? &first : &second);
    EXPECT_EQ(send(&proxy, numbered(0)), 1 + i % 2);
  }
  EXPECT_EQ(statistics(proxy.isa).misses, 2) << "one for the absence, and one for the method that forwards";
}

TEST(Absence, NeverOutlivesTheAddingOfItsMethod) {
  constexpr size_t kMethods = 2000;
  Class root = class_with_methods(1);
  Class leaf = warm_subclass_of(root);
  std::atomic<size_t> next = 1;
  const std::jthread asker{[&] {
    for (size_t number = 0; (number = next) <= kMethods;) class_respondsToSelector(leaf, numbered(number));
  }};
  size_t stale = 0;
  for (; next <= kMethods; ++next) {
    add(root, numbered(next), returning(1));
    stale += class_respondsToSelector(leaf, numbered(next)) == NO;
  }
  EXPECT_EQ(stale, 0);
}

}  // namespace
}  // namespace impel::test

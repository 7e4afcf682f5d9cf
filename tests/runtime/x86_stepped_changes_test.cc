// A change is run one instruction at a time, and after each the test looks at what another thread would see.
#include <csignal>
#include <functional>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

// `look` runs in a signal handler, so it must not need a lock that `change` may hold.
void look_after_every_instruction(const std::function<void()>& change, const std::function<void()>& look) {
  constexpr greg_t kTrapFlag = 0x100;
  static const std::function<void()>* looker;
  static std::atomic<bool> is_stepping;
  looker = &look;
  struct sigaction action{}, previous{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
    flags = is_stepping ? flags | kTrapFlag : flags & ~kTrapFlag;
    (*looker)();
  };
  sigaction(SIGTRAP, &action, &previous);
  is_stepping = true;
  raise(SIGTRAP);
  change();
  is_stepping = false;
  sigaction(SIGTRAP, &previous, nullptr);
}

TEST(SteppedChanges, AnExchangeChangesBothMethodsAtOneInstant) {
  Class cls = class_with_methods(2);
  OnStack object{cls};
  const std::array names{numbered(0), numbered(1)};
  const std::array methods{class_getInstanceMethod(cls, names[0]), class_getInstanceMethod(cls, names[1])};
  for (SEL name : names) send(&object, name);

  // Both orders of the arguments, each to swizzle and to undo that.
  for (const int first : {0, 0, 1, 1}) {
    long last = send(&object, names[0]);
    int changes = 0;
    int mixtures = 0;
    const auto look = [&] {
      const long answer = send(&object, names[0]);
      changes += answer != std::exchange(last, answer);
      mixtures += send(&object, names[1]) != 1 - answer;
      mixtures += objc_msg_lookup(reinterpret_cast<id>(&object), names[0]) != returning(answer);
      mixtures += method_getImplementation(methods[1]) != returning(1 - answer);
    };
    look_after_every_instruction([&] { method_exchangeImplementations(methods[first], methods[1 - first]); },
                                 look);
    EXPECT_EQ(mixtures, 0);
    EXPECT_EQ(changes, 1);
  }
  EXPECT_EQ(statistics(cls).misses, 2U) << "the cache keeps its entries";
}

int stepped_retains;

id noted_retain(id self, SEL) { return ++stepped_retains, objc_retain_fast_np(self); }

// An instance of a class whose -retain and -release the runtime skips.
id instance_with_shortcuts() {
  Class root = new_class();
  add(root, "_ARCCompliantRetainRelease", returning(0));
  add(root, "retain", as_imp([](id self, SEL) { return objc_retain_fast_np(self); }));
  add(root, "release", as_imp([](id self, SEL) { objc_release_fast_np(self); }));
  return class_createInstance(root, 0);
}

// Retains the object at the first instruction at which `has_appeared`, and expects the new -retain to run.
void expect_retain_to_appear_with(id object, const std::function<void()>& change,
                                  const std::function<bool()>& has_appeared) {
  stepped_retains = 0;
  bool has_retained = false;
  look_after_every_instruction(change, [&] {
    if (!has_retained && has_appeared()) has_retained = objc_retain(object) != nullptr;
  });
  EXPECT_EQ(stepped_retains, 1);
}

TEST(SteppedChanges, ACategorysRetainIsSentAsSoonAsTheCategoryAppears) {
  id object = instance_with_shortcuts();
  const impel_method retain{sel_registerName("retain"), reinterpret_cast<void (*)()>(noted_retain), "@@:"};
  const uint64_t version = objc_method_cache_version;
  expect_retain_to_appear_with(
      object, [&] { attach(object_getClass(object), {retain}); },
      [&] { return objc_method_cache_version != version; });
}

TEST(SteppedChanges, ASwizzledRetainIsSentAsSoonAsItAppears) {
  id object = instance_with_shortcuts();
  Method retain = class_getInstanceMethod(object_getClass(object), sel_registerName("retain"));
  const auto noted = reinterpret_cast<IMP>(noted_retain);
  expect_retain_to_appear_with(
      object, [&] { method_setImplementation(retain, noted); },
      [&] { return method_getImplementation(retain) == noted; });
}

}  // namespace
}  // namespace impel::test

// Weak references to objects that die in unusual ways, and the memory that the tables hold.
#include <malloc.h>

#include <algorithm>
#include <latch>
#include <semaphore>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

// A class that keeps its own count, and so disposes of an instance whatever the count in its header says.
Class self_counting_class(IMP retain_weak_reference) {
  Class cls = new_class();
  add(cls, "retain", as_imp([](id self, SEL) { return self; }));
  add(cls, "release", as_imp([](id self, SEL) { object_dispose(self); }));
  add(cls, "retainWeakReference", retain_weak_reference);
  return cls;
}

// Takes the memory of the instance that this thread has just freed, as a rule, and has two references.
id successor_of(Class cls) { return objc_retain_fast_np(class_createInstance(cls, 0)); }

TEST(Weak, ALoadLeavesAloneAnObjectThatWasDisposedOfMeanwhile) {
  static std::binary_semaphore load_has_begun{0};
  Class cls = self_counting_class(as_imp([](id, SEL) -> BOOL {
    load_has_begun.release();
    std::this_thread::yield();
    return NO;
  }));
  for (int i = 0; i < 100; ++i) {
    id object = class_createInstance(cls, 0);
    id weak = nil;
    objc_initWeak(&weak, object);
    std::thread loader{[&weak] { EXPECT_EQ(objc_loadWeakRetained(&weak), nullptr); }};
    load_has_begun.acquire();
    objc_release(object);
    id successor = successor_of(cls);
    loader.join();
    ASSERT_EQ(object_getRetainCount_np(successor), 2U);
    object_dispose(successor);
  }
}

TEST(Weak, ALoadLeavesAloneAnObjectThatDisposedOfItself) {
  static id successor;
  Class cls = self_counting_class(as_imp([](id self, SEL) -> BOOL {
    Class own = object_getClass(self);
    object_dispose(self);
    successor = successor_of(own);
    return NO;
  }));
  id weak = nil;
  objc_initWeak(&weak, class_createInstance(cls, 0));
  EXPECT_EQ(objc_loadWeakRetained(&weak), nullptr);
  EXPECT_EQ(object_getRetainCount_np(successor), 2U);
  object_dispose(successor);
}

TEST(Weak, ALoadThatIsLeftWithTheLastReferenceDeallocates) {
  static int deaths;
  Class cls = new_class();
  add(cls, "retain", as_imp([](id self, SEL) { return objc_retain_fast_np(self); }));
  add(cls, "dealloc", as_imp([](id self, SEL) { ++deaths, object_dispose(self); }));
  add(cls, "retainWeakReference", as_imp([](id self, SEL) -> BOOL {
        objc_release_fast_np(self);  // as the object's owner might, on another thread
        EXPECT_EQ(deaths, 0);
        return NO;
      }));
  id weak = nil;
  objc_initWeak(&weak, class_createInstance(cls, 0));
  EXPECT_EQ(objc_loadWeakRetained(&weak), nullptr);
  EXPECT_EQ(deaths, 1);
}

TEST(Weak, AReferenceToAClassEndsWhenTheClassIsDisposedOf) {
  Class cls = new_class();
  const std::array objects{reinterpret_cast<id>(cls), reinterpret_cast<id>(metaclass(cls))};
  std::array<id, 2> weak{};
  for (const int i : {0, 1}) {
    objc_initWeak(&weak[i], objects[i]);
    EXPECT_EQ(objc_loadWeakRetained(&weak[i]), objects[i]);
  }
  objc_disposeClassPair(cls);
  for (id& each : weak) EXPECT_EQ(objc_loadWeakRetained(&each), nullptr);
}

TEST(Weak, AReferenceToAnUncountedInstanceEndsWhenItIsDisposedOf) {
  id object = class_createInstance(objc_lookUpClass("_NSConcreteGlobalBlock"), 0);
  id weak = nil;
  objc_initWeak(&weak, object);
  EXPECT_EQ(objc_loadWeakRetained(&weak), object);
  object_dispose(object);
  EXPECT_EQ(objc_loadWeakRetained(&weak), nullptr);
}

TEST(Weak, AnObjectThatManyThreadsLoadedReadsNilInEachOnceItHasGone) {
  constexpr int kThreads = 40;  // more than there are caches
  Class cls = new_class();
  id object = class_createInstance(cls, 0);
  id weak = nil;
  objc_initWeak(&weak, object);
  std::latch have_loaded{kThreads};
  std::latch has_gone{1};
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      id copy = nil;
      objc_copyWeak(&copy, &weak);
      for (int i = 0; i < 3; ++i) EXPECT_EQ(objc_loadWeakRetained(&copy), object);
      have_loaded.count_down();
      has_gone.wait();
      EXPECT_EQ(objc_loadWeakRetained(&copy), nullptr);
    }};
  }
  have_loaded.wait();
  EXPECT_EQ(object_getRetainCount_np(object), 1U + 3 * kThreads);
  object_dispose(object);
  id successor = successor_of(cls);
  has_gone.count_down();
  threads.clear();
  object_dispose(successor);
}

TEST(Weak, TheTablesShrinkAndOldHandlesStayDead) {
  const auto heap_in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  Class cls = new_class();
  std::vector<id> objects(50'000), old_weak(objects.size());
  const size_t before = heap_in_use();
  for (size_t i = 0; i < objects.size(); ++i)
    objc_initWeak(&old_weak[i], objects[i] = class_createInstance(cls, 0));
  for (id object : objects) objc_release(object);
  // What stays is each stripe's smallest tables, and what malloc caches.
  EXPECT_LT(heap_in_use(), before + 400'000);

  id weak = nil;
  for (id& object : objects) objc_storeWeak(&weak, object = class_createInstance(cls, 0));
  EXPECT_EQ(std::ranges::count_if(old_weak, [](id& each) { return objc_loadWeakRetained(&each) != nullptr; }),
            0);
  for (id object : objects) objc_release(object);
}

}  // namespace
}  // namespace impel::test

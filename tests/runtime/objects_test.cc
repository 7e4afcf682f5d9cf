// Reference counts and associated objects, on classes made through the C API.
#include <malloc.h>

#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

std::atomic<int> deallocations;

Class mortal_class() {
  Class cls = new_class();
  add(cls, "dealloc", as_imp([](id self, SEL) {
        ++deallocations;
        object_dispose(self);
      }));
  add(cls, "copy", as_imp([](id self, SEL) { return class_createInstance(object_getClass(self), 0); }));
  return cls;
}

TEST(Counts, TheLastReleaseDeallocatesOnce) {
  deallocations = 0;
  id object = class_createInstance(mortal_class(), 0);
  {
    const auto churn = [object] {
      for (int i = 0; i < 20'000; ++i) objc_release(objc_retain(object));
    };
    const std::array threads{std::jthread{churn}, std::jthread{churn}};
  }
  EXPECT_EQ(object_getRetainCount_np(object), 1);
  objc_release(object);
  EXPECT_EQ(deallocations, 1);
}

TEST(Counts, RetainsAndReleasesInDeallocNeitherReviveNorKillAgain) {
  deallocations = 0;
  Class cls = new_class();
  add(cls, "dealloc", as_imp([](id self, SEL) {
        if (++deallocations > 1) return;
        const auto churn = [self] {
          for (int i = 0; i < 20'000; ++i) objc_release(objc_retain(self));
        };
        std::ignore = std::array{std::jthread{churn}, std::jthread{churn}};
        objc_retain(objc_retain(self));
        id weak = nil;
        EXPECT_EQ(objc_initWeak(&weak, self), nullptr);
        EXPECT_EQ(object_getRetainCount_np(self), 0);
        object_dispose(self);
      }));
  objc_release(class_createInstance(cls, 0));
  EXPECT_EQ(deallocations, 1);
}

TEST(Counts, ASaturatedCountStaysSo) {
  constexpr uint64_t kMost = INT64_MAX;
  id object = class_createInstance(mortal_class(), 0);
  reinterpret_cast<uint64_t*>(object)[-1] = kMost - 2;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(object_getRetainCount_np(objc_retain(object)), kMost);
  for (int i = 0; i < 5; ++i) objc_release(object);
  EXPECT_EQ(object_getRetainCount_np(object), kMost);
  object_dispose(object);
}

TEST(Counts, AnOverrideAddedLaterIsSent) {
  static int retains;
  Class root = new_class();
  id object = class_createInstance(new_class(root), 0);
  objc_release(objc_retain(object));
  add(root, "retain", as_imp([](id self, SEL) { return ++retains, self; }));
  objc_retain(object);
  EXPECT_EQ(retains, 1);
  object_dispose(object);
}

TEST(Instances, NeverBeginAPageSoTheirHeadersAreAlwaysFound) {
  Class cls = new_class();
  std::vector<id> objects;
  for (size_t i = 0; i < 5000; ++i) objects.push_back(class_createInstance(cls, i % 7 * 16));
  for (id object : objects) {
    ASSERT_NE(reinterpret_cast<uintptr_t>(object) % 4096, 0);
    objc_release(object);
  }
}

TEST(Instances, OneThatWouldBeginAPageDoesNotMakeTheLaterOnesLarger) {
  constexpr uint64_t kPaddingBits = 0xfff0;
  Class cls = new_class();
  std::vector<id> objects(10'000);
  // Too large for a slab.
  for (id& object : objects) object = class_createInstance(cls, 496);
  const auto is_padded = [](id object) {
    auto* header = reinterpret_cast<uint64_t*>(object) - 2;
    return malloc_usable_size(reinterpret_cast<char*>(header) - (*header & kPaddingBits)) > 544;
  };
  EXPECT_LT(std::ranges::count_if(objects, is_padded), 500);
  for (id object : objects) object_dispose(object);
}

TEST(Classes, OneWithSubclassesIsNotDisposedOf) {
  Class root = new_class();
  const std::string name = class_getName(root);
  Class leaf = new_class(root);
  objc_disposeClassPair(root);
  EXPECT_EQ(objc_lookUpClass(name.c_str()), root);
  objc_disposeClassPair(leaf);
  objc_disposeClassPair(root);
  EXPECT_EQ(objc_lookUpClass(name.c_str()), nullptr);
}

class Associations : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { deallocations = 0; }
  id make() { return class_createInstance(cls_, 0); }

  ScopedOption table_{IMPEL_OPTION_ASSOCIATIONS, GetParam()};
  Class cls_ = mortal_class();
  char key_ = 0;
};

TEST_P(Associations, EachPolicyOwnsAsItSays) {
  struct Case {
    objc_AssociationPolicy policy;
    size_t count;
    bool copies;
  };
  for (const Case& each :
       {Case{OBJC_ASSOCIATION_ASSIGN, 1, false}, Case{OBJC_ASSOCIATION_RETAIN_NONATOMIC, 2, false},
        Case{OBJC_ASSOCIATION_RETAIN, 2, false}, Case{OBJC_ASSOCIATION_COPY_NONATOMIC, 1, true},
        Case{OBJC_ASSOCIATION_COPY, 1, true}}) {
    SCOPED_TRACE(each.policy);
    deallocations = 0;
    id owner = make();
    id value = make();
    objc_setAssociatedObject(owner, &key_, value, each.policy);
    EXPECT_EQ(object_getRetainCount_np(value), each.count);
    void* pool = objc_autoreleasePoolPush();
    id found = objc_getAssociatedObject(owner, &key_);
    EXPECT_NE(found, nullptr);
    EXPECT_EQ(found != value, each.copies);
    objc_autoreleasePoolPop(pool);
    objc_release(owner);
    EXPECT_EQ(deallocations, each.copies ? 2 : 1);
    EXPECT_EQ(object_getRetainCount_np(value), 1);
    objc_release(value);
  }
}

TEST_P(Associations, TakeAnyNumberOfKeysAndNilRemovesOne) {
  id owner = make();
  id value = make();
  const auto key = [](intptr_t number) { return reinterpret_cast<const void*>(number); };
  for (intptr_t i = -1; i < 999; ++i)
    objc_setAssociatedObject(owner, key(i), value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
  for (intptr_t i = 1; i < 999; i += 2)
    objc_setAssociatedObject(owner, key(i), nullptr, OBJC_ASSOCIATION_ASSIGN);
  for (intptr_t i = -1; i < 999; ++i)
    ASSERT_EQ(objc_getAssociatedObject(owner, key(i)), i % 2 == 1 ? nullptr : value);
  EXPECT_FALSE(
      impel_set_option(IMPEL_OPTION_ASSOCIATIONS, GetParam() == "tbb" ? "striped" : "tbb", nullptr, 0));
  objc_removeAssociatedObjects(owner);
  EXPECT_EQ(object_getRetainCount_np(value), 1);
  objc_release(owner);
  objc_release(value);
}

TEST_P(Associations, AgreeWithAPlainMapWhileOwnersAndKeysComeAndGo) {
  constexpr std::array kPolicies{OBJC_ASSOCIATION_ASSIGN, OBJC_ASSOCIATION_RETAIN_NONATOMIC,
                                 OBJC_ASSOCIATION_RETAIN};
  const std::array<char, 12> keys{};
  const std::array values{make(), make(), make(), id{nullptr}};
  std::vector<std::pair<id, std::map<const void*, id>>> owners(3000);
  for (auto& [owner, expected] : owners) owner = make();
  std::minstd_rand random{1};
  void* pool = objc_autoreleasePoolPush();
  for (int step = 0; step < 60'000; ++step) {
    auto& [owner, expected] = owners[random() % owners.size()];
    const void* key = &keys[random() % keys.size()];
    ASSERT_EQ(objc_getAssociatedObject(owner, key), expected[key]);
    expected[key] = values[random() % values.size()];
    objc_setAssociatedObject(owner, key, expected[key], kPolicies[random() % kPolicies.size()]);
    if (random() % 16 != 0) continue;
    objc_release(std::exchange(owner, make()));
    expected.clear();
  }
  for (auto& [owner, expected] : owners) {
    for (const char& key : keys) ASSERT_EQ(objc_getAssociatedObject(owner, &key), expected[&key]);
    objc_release(owner);
  }
  objc_autoreleasePoolPop(pool);
  for (id value : values) {
    EXPECT_EQ(object_getRetainCount_np(value), value != nullptr ? 1 : 0);
    objc_release(value);
  }
}

TEST_P(Associations, ObjectsWithNoHeaderCanOwnThem) {
  alignas(16) std::array<OnStack, 4> words{OnStack{}, OnStack{}, OnStack{cls_}};
  Class disposable = new_class();
  for (id owner :
       {reinterpret_cast<id>(&words[2]), reinterpret_cast<id>(disposable), reinterpret_cast<id>(0x11)}) {
    id value = make();
    objc_setAssociatedObject(owner, &key_, value, OBJC_ASSOCIATION_RETAIN_NONATOMIC);
    objc_release(value);
    EXPECT_EQ(objc_getAssociatedObject(owner, &key_), value);
    if (owner != reinterpret_cast<id>(disposable)) objc_removeAssociatedObjects(owner);
  }
  objc_disposeClassPair(disposable);
  EXPECT_EQ(deallocations, 3);
  EXPECT_EQ(words[0].isa, nullptr);
}

TEST_P(Associations, AValuesRetainMayCallBack) {
  static id owner;
  owner = make();
  Class cls = new_class(cls_);
  add(cls, "retain", as_imp([](id self, SEL) {
        objc_setAssociatedObject(owner, &owner, self, OBJC_ASSOCIATION_ASSIGN);
        return objc_retain_fast_np(self);
      }));
  add(cls, "release", as_imp([](id self, SEL) { objc_release_fast_np(self); }));
  id value = class_createInstance(cls, 0);
  objc_setAssociatedObject(owner, &key_, value, OBJC_ASSOCIATION_RETAIN);
  objc_release(value);
  void* pool = objc_autoreleasePoolPush();
  EXPECT_EQ(objc_getAssociatedObject(owner, &key_), value);
  objc_release(owner);
  EXPECT_EQ(deallocations, 1) << "the get still holds the value";
  objc_autoreleasePoolPop(pool);
  EXPECT_EQ(deallocations, 2);
}

TEST_P(Associations, AnAtomicGetOutlivesAReplacement) {
  constexpr int kRounds = 10'000;
  id owner = make();
  std::atomic<int> dead = 0;
  const auto work = [&] {
    for (int i = 0; i < kRounds; ++i) {
      id value = make();
      objc_setAssociatedObject(owner, &key_, value, OBJC_ASSOCIATION_RETAIN);
      objc_release(value);
      void* pool = objc_autoreleasePoolPush();
      dead += object_getClass(objc_getAssociatedObject(owner, &key_)) != cls_;
      objc_autoreleasePoolPop(pool);
    }
  };
  {
    const std::array threads{std::jthread{work}, std::jthread{work}, std::jthread{work}};
  }
  objc_release(owner);
  EXPECT_EQ(dead, 0);
  EXPECT_EQ(deallocations, 3 * kRounds + 1);
}

INSTANTIATE_TEST_SUITE_P(EveryTable, Associations, testing::ValuesIn(choices(IMPEL_OPTION_ASSOCIATIONS)));

}  // namespace
}  // namespace impel::test

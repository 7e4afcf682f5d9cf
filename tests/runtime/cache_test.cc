// The caches against an uncached model, each policy against its rule, and reclamation.
#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

// Random classes and changes, mirrored in plain maps that are searched afresh for every send.
class Model {
 public:
  explicit Model(unsigned seed) : random_(seed) {
    Class root = new_class();
    classes_.push_back(root);
    sides_[root] = {};
    sides_[metaclass(root)] = {root};
    for (size_t i = 0; i < kSelectors; ++i) define(root, i, 0);
    while (classes_.size() < 12) create();
  }

  void step() {
    const size_t roll = pick(1000);
    if (roll < 10) return define(any_side(), pick(kSelectors), pick(kBodies));
    if (roll < 20) return attach_category();
    if (roll < 25) return exchange();
    if (roll < 27) return reparent();
    if (roll < 29) return replace_leaf();
    check_send();
  }

 private:
  static constexpr size_t kSelectors = 150;

  struct Side {
    Class parent = nullptr;
    std::map<size_t, long> methods;
  };

  size_t pick(size_t below) { return random_() % below; }
  Class any_class() { return classes_[pick(classes_.size())]; }
  Class any_side() { return pick(2) == 0 ? any_class() : metaclass(any_class()); }

  long& answer(Class side, size_t selector) {
    while (!sides_.at(side).methods.contains(selector)) side = sides_.at(side).parent;
    return sides_.at(side).methods.at(selector);
  }

  void set_parent(Class cls, Class parent) {
    sides_[cls].parent = parent;
    sides_[metaclass(cls)].parent = metaclass(parent);
  }

  void create() {
    Class parent = any_class();
    classes_.push_back(new_class(parent));
    set_parent(classes_.back(), parent);
  }

  void define(Class side, size_t selector, size_t body) {
    class_replaceMethod(side, numbered(selector), returning(static_cast<long>(body)), "q@:");
    sides_.at(side).methods[selector] = static_cast<long>(body);
  }

  void attach_category() {
    Class cls = any_class();
    std::map<Class, std::vector<impel_method>> lists;
    for (Class side : {cls, metaclass(cls)}) {
      for (size_t selector = pick(kSelectors); selector < kSelectors; selector += 1 + pick(40)) {
        const long body = sides_.at(side).methods[selector] = static_cast<long>(pick(kBodies));
        lists[side].push_back(method(numbered(selector), body));
      }
    }
    ASSERT_TRUE(attach(cls, lists[cls], lists[metaclass(cls)]));
  }

  void exchange() {
    const std::pair one{any_side(), pick(kSelectors)};
    const std::pair other{any_side(), pick(kSelectors)};
    method_exchangeImplementations(class_getInstanceMethod(one.first, numbered(one.second)),
                                   class_getInstanceMethod(other.first, numbered(other.second)));
    std::swap(answer(one.first, one.second), answer(other.first, other.second));
  }

  // To an older class, so that no cycle forms.
  void reparent() {
    const size_t index = 1 + pick(classes_.size() - 1);
    Class parent = classes_[pick(index)];
    class_setSuperclass(classes_[index], parent);
    set_parent(classes_[index], parent);
  }

  void replace_leaf() {
    sides_.erase(metaclass(classes_.back()));
    sides_.erase(classes_.back());
    objc_disposeClassPair(classes_.back());
    classes_.pop_back();
    create();
  }

  void check_send() {
    OnStack object{any_side()};
    const size_t selector = pick(1 + pick(kSelectors));
    const long expected = answer(object.isa, selector);
    ASSERT_EQ(send(&object, numbered(selector)), expected);
    ASSERT_EQ(objc_msg_lookup(reinterpret_cast<id>(&object), numbered(selector)), returning(expected));
    objc_super super{reinterpret_cast<id>(classes_.front()), object.isa};
    ASSERT_EQ(objc_msg_lookup_super(&super, numbered(selector)), returning(expected));
    ASSERT_EQ(class_getMethodImplementation(object.isa, numbered(selector)), returning(expected));
    ASSERT_TRUE(class_respondsToSelector(object.isa, numbered(selector)));
    ASSERT_FALSE(class_respondsToSelector(object.isa, numbered(kSelectors + selector)));
  }

  std::mt19937 random_;
  std::vector<Class> classes_;
  std::map<Class, Side> sides_;
};

TEST(Cache, AgreesWithAnUncachedModelUnderEveryPolicy) {
  std::vector<std::string> policies = choices(IMPEL_OPTION_POLICY);
  ASSERT_GE(policies.size(), 6);
  policies.insert(policies.end(), {"rehash:initial=1:fill=1", "bounded:cap=8:fill=1", "objc4:cap=16"});
  unsigned seed = 0;
  for (const std::string& policy : policies) {
    for (const std::string& mode : choices(IMPEL_OPTION_INVALIDATION)) {
      SCOPED_TRACE(policy + ", " + mode + ", seed " + std::to_string(++seed));
      const ScopedOption chosen_policy{IMPEL_OPTION_POLICY, policy};
      const ScopedOption chosen_mode{IMPEL_OPTION_INVALIDATION, mode};
      const uint64_t misses = statistics().misses;
      Model model{seed};
      for (int step = 0; step < 12'000 && !HasFatalFailure(); ++step) model.step();
      EXPECT_LT(statistics().misses - misses, 2 * 12'000)
          << "only a send and a question about an absent method may miss";
    }
  }
}

using Shapes = std::vector<std::pair<uint64_t, uint64_t>>;

// Slots and entries after each of the given numbers of distinct sends.
Shapes shapes(const std::string& policy, const std::vector<size_t>& after) {
  const ScopedOption chosen{IMPEL_OPTION_POLICY, policy};
  OnStack object{class_with_methods(after.back())};
  Shapes seen;
  for (size_t sent = 1; sent <= after.back(); ++sent) {
    send(&object, numbered(sent - 1));
    const impel_class_statistics now = statistics(object.isa);
    if (std::ranges::binary_search(after, sent)) seen.emplace_back(now.slots, now.entries);
  }
  return seen;
}

TEST(Policies, FollowTheirRules) {
  EXPECT_EQ(shapes("always-grow", {3, 4, 9, 10}), (Shapes{{4, 3}, {8, 1}, {8, 6}, {16, 1}}));
  EXPECT_EQ(shapes("slow-grow", {3, 4, 9, 10, 15, 16}),
            (Shapes{{4, 3}, {8, 1}, {8, 6}, {8, 1}, {8, 6}, {16, 1}}));
  EXPECT_EQ(shapes("rehash", {3, 4, 6, 7}), (Shapes{{4, 3}, {8, 4}, {8, 6}, {16, 7}}));
  EXPECT_EQ(shapes("rehash:initial=8:fill=0.5", {1, 4, 5}), (Shapes{{8, 1}, {8, 4}, {16, 5}}));
  EXPECT_EQ(shapes("objc4", {2, 3, 6, 7, 14, 15, 28, 29}),
            (Shapes{{2, 2}, {4, 1}, {4, 4}, {8, 1}, {8, 8}, {16, 1}, {16, 14}, {32, 1}}));
  EXPECT_EQ(shapes("objc4:cap=8", {14, 15}), (Shapes{{8, 8}, {8, 1}}));
  EXPECT_EQ(shapes("bounded:cap=16", {12, 13, 100}), (Shapes{{16, 12}, {16, 12}, {16, 12}}));
}

TEST(Policies, AdaptiveKeepsASmallWorkingSetAtHome) {
  for (const size_t size : {1, 2, 4, 7, 13, 20}) {
    OnStack object{class_with_methods(size)};
    for (size_t i = 0; i < 20 * size; ++i) send(&object, numbered(i % size));
    EXPECT_EQ(statistics(object.isa).misses, size);
    for (size_t i = 0; i < size; ++i) EXPECT_EQ(impel_probe_length(object.isa, numbered(i)), 1) << size;
  }
}

TEST(Policies, AdaptiveRearrangesATableAtTheHitThatProvesItHot) {
  constexpr size_t kSize = 20, kHitsToBeHot = 8 + kSize / 2;
  using Hit = bool (*)(id, SEL, long);
  for (const Hit hit : std::initializer_list<Hit>{
           [](id object, SEL name, long answer) { return send(object, name) == answer; },
           [](id object, SEL name, long answer) {
             return objc_msg_lookup(object, name) == returning(answer);
           },
           [](id object, SEL name, long) {
             return class_respondsToSelector(object_getClass(object), name) == YES;
           },
           [](id object, SEL name, long answer) {
             return class_getMethodImplementation(object_getClass(object), name) == returning(answer);
           }}) {
    OnStack object{class_with_methods(kSize)};
    for (size_t i = 0; i < kSize; ++i) send(&object, numbered(i));
    const auto first_away = [&] {
      size_t selector = 0;
      while (selector < kSize && impel_probe_length(object.isa, numbered(selector)) == 1) ++selector;
      return selector;
    };
    for (size_t hits = 0; hits < kHitsToBeHot; ++hits) {
      const size_t away = first_away();
      ASSERT_LT(away, kSize) << "after " << hits;
      // Only the first of these is away from home.
      for (int again = 0; again < 30; ++again)
        ASSERT_TRUE(hit(reinterpret_cast<id>(&object), numbered(away), static_cast<long>(away)));
      EXPECT_EQ(impel_probe_length(object.isa, numbered(away)), 1);
    }
    EXPECT_EQ(first_away(), kSize);
    EXPECT_EQ(statistics(object.isa).misses, kSize);
  }
}

TEST(Policies, AdaptiveShedsDeadEntriesButSettlesOnALargeWorkingSet) {
  EXPECT_LT(shapes("adaptive", {250})[0].first, shapes("rehash", {250})[0].first);
  constexpr size_t kSize = 5000;
  OnStack object{class_with_methods(kSize)};
  for (size_t i = 0; i < 6 * kSize; ++i) send(&object, numbered(i % kSize));
  EXPECT_EQ(statistics(object.isa).entries, kSize);
  EXPECT_LT(statistics(object.isa).misses, 4 * kSize);
}

TEST(Options, HaveOneSpellingAndNameWhatIsWrong) {
  EXPECT_STREQ(impel_get_option(IMPEL_OPTION_POLICY), "adaptive");
  const ScopedOption chosen{IMPEL_OPTION_POLICY, " Rehash : FILL=0.50 : initial = 8\r"};
  const std::map<std::string, std::string> refusals{
      {"rehsh", "there is no policy 'rehsh'"}, {"rehash:cap=8", "no parameter 'cap'"},
      {"rehash:fill=2", "fill must be"},       {"rehash:fill=nan", "fill must be"},
      {"rehash:initial=6", "power of two"},    {"rehash:initial", "power of two"},
      {"rehash:fill=1:fill=1", "given twice"}, {"bounded:cap=2", "at least initial"}};
  for (const auto& [value, reason] : refusals) {
    char error[256] = "";
    EXPECT_FALSE(impel_set_option(IMPEL_OPTION_POLICY, value.c_str(), error, sizeof error));
    EXPECT_NE(std::string{error}.find(reason), std::string::npos) << error;
  }
  EXPECT_STREQ(impel_get_option(IMPEL_OPTION_POLICY), "rehash:initial=8:fill=0.5");
}

TEST(Invalidation, SelectiveKeepsOtherSelectorsAndFlushDoesNot) {
  for (const auto& [mode, entries_left] : {std::pair{"selective", 9}, {"flush", 0}}) {
    const ScopedOption chosen{IMPEL_OPTION_INVALIDATION, mode};
    Class root = class_with_methods(10);
    OnStack leaf{new_class(new_class(root))};
    for (size_t i = 0; i < 10; ++i) send(&leaf, numbered(i));
    ASSERT_TRUE(attach(root, {method(numbered(3), 99)}));
    EXPECT_EQ(statistics(leaf.isa).entries, entries_left) << mode;
    EXPECT_EQ(send(&leaf, numbered(3)), 99);
  }
}

TEST(Statistics, CountMissesAndBytesAndNotHits) {
  const ScopedOption chosen{IMPEL_OPTION_POLICY, "rehash"};
  OnStack object{class_with_methods(7)};
  const impel_statistics before = statistics();
  for (size_t i = 0; i < 700; ++i) send(&object, numbered(i % 7));
  impel_reclaim();
  const impel_statistics after = statistics();
  EXPECT_EQ(after.misses - before.misses, 7);
  EXPECT_EQ(after.growths - before.growths, 2);
  EXPECT_EQ(after.retired - before.retired, 2);
  EXPECT_EQ(after.live_bytes - before.live_bytes, 16 * 8);
  EXPECT_EQ(after.freed, after.retired);
  EXPECT_EQ(after.retired_bytes, 0);
  EXPECT_GT(after.grace_periods, before.grace_periods);
}

TEST(Cache, HoldsAHundredThousandSelectors) {
  constexpr size_t kCount = 100'000;
  const ScopedOption chosen{IMPEL_OPTION_POLICY, "rehash"};
  OnStack object{class_with_methods(kCount)};
  for (size_t i = 0; i < 2 * kCount; ++i)
    ASSERT_EQ(send(&object, numbered(i % kCount)), i % kCount % kBodies);
  EXPECT_EQ(statistics(object.isa).misses, kCount);
}

// Calls `reader` over and over on two threads while `writer` runs.
template <typename Reader, typename Writer>
void race(Reader reader, Writer writer) {
  std::atomic<int> started = 0;
  const auto loop = [&](const std::stop_token& stop) {
    reader();
    ++started;
    while (!stop.stop_requested()) reader();
  };
  const std::array threads{std::jthread{loop}, std::jthread{loop}};
  while (started < 2) std::this_thread::yield();
  writer();
}

TEST(Reclamation, FreesTablesWhileReadersRun) {
  const ScopedOption chosen{IMPEL_OPTION_POLICY, "objc4:cap=4"};
  OnStack object{class_with_methods(64)};
  std::vector<SEL> selectors;
  for (size_t i = 0; i < 64; ++i) selectors.push_back(numbered(i));
  const uint64_t freed = statistics().freed;
  std::atomic<long> wrong = 0;
  race(
      [&] {
        for (long i = 0; i < 64; ++i) wrong += send(&object, selectors[i]) != i;
      },
      [&] {
        while (statistics().freed < freed + 20'000) std::this_thread::yield();
      });
  EXPECT_EQ(wrong, 0);
}

TEST(Categories, AppearAllAtOnceToSendersOfASubclass) {
  SEL first = numbered(0);
  SEL second = numbered(1);
  for (int round = 0; round < 20; ++round) {
    Class root = new_class();
    Class leaf = new_class(root);
    OnStack object{leaf};
    const auto attach_version = [&](long version) {
      attach(root, {method(first, version), method(second, version)}, {method(first, version)});
    };
    attach_version(0);
    std::atomic<long> attached = 0;
    std::atomic<long> out_of_order = 0;
    race(
        [&] {
          const std::array seen{attached.load(), send(&object, first), send(leaf, first),
                                send(&object, second)};
          out_of_order += !std::ranges::is_sorted(seen);
        },
        [&] {
          for (long version = 1; version < kBodies; attached = version++) attach_version(version);
        });
    ASSERT_EQ(out_of_order, 0);
  }
}

TEST(Categories, TheLastOneWinsAndABrokenOneChangesNothing) {
  OnStack object{class_with_methods(1)};
  const std::array methods{method(numbered(0), 1), method(numbered(0), 2), impel_method{numbered(0)}};
  const std::array categories{impel_category{"One", &methods[0], 1}, impel_category{"Two", &methods[1], 1},
                              impel_category{"Broken", &methods[2], 1}};
  EXPECT_FALSE(impel_attach_categories(object.isa, categories.data(), 3));
  EXPECT_FALSE(impel_attach_categories(metaclass(object.isa), categories.data(), 1));
  EXPECT_EQ(send(&object, numbered(0)), 0);
  EXPECT_TRUE(impel_attach_categories(object.isa, categories.data(), 2));
  EXPECT_EQ(send(&object, numbered(0)), 2);
  unsigned count = 0;
  free(static_cast<void*>(class_copyMethodList(object.isa, &count)));
  EXPECT_EQ(count, 3);
}

}  // namespace
}  // namespace impel::test

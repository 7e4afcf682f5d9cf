// The memory of small objects, across sizes, threads and forks.
#include <malloc.h>
#include <sys/wait.h>

#include <algorithm>
#include <barrier>
#include <cstring>
#include <random>
#include <span>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

// An object whose extra bytes are filled with one value, which shows if another overlaps it.
struct Filled {
  static Filled make(Class cls, std::mt19937& random) {
    const size_t bytes = random() % 300;
    const Filled made{class_createInstance(cls, bytes), bytes, static_cast<char>(1 + random() % 100)};
    EXPECT_TRUE(made.holds(0));
    std::memset(object_getIndexedIvars(made.object), made.value, bytes);
    return made;
  }

  [[nodiscard]] bool holds(char wanted) const {
    const auto* start = static_cast<const char*>(object_getIndexedIvars(object));
    return std::all_of(start, start + bytes, [wanted](char each) { return each == wanted; });
  }

  void dispose() const {
    EXPECT_TRUE(holds(value));
    object_dispose(object);
  }

  id object;
  size_t bytes;
  char value;
};

TEST(Slabs, ObjectsThatPassBetweenThreadsStayApartAndAllTheirMemoryComesBack) {
  constexpr size_t kThreads = 3, kRounds = 6, kObjects = 10'000;
  Class cls = new_class();
  std::vector lists(kThreads, std::vector<Filled>(kObjects));
  const size_t before = mallinfo2().uordblks;
  std::barrier all_have_arrived{kThreads};
  const auto work = [&](size_t thread) {
    std::mt19937 random{thread};
    for (Filled& each : lists[thread]) each = Filled::make(cls, random);
    for (size_t round = 1; round <= kRounds; ++round) {
      all_have_arrived.arrive_and_wait();
      std::vector<Filled>& list = lists[(thread + round) % kThreads];
      std::ranges::shuffle(list, random);
      const std::span replaced{list.data(), round < kRounds ? kObjects / 2 : kObjects};
      for (const Filled& each : replaced) each.dispose();
      if (round == kRounds) break;
      for (Filled& each : replaced) each = Filled::make(cls, random);
    }
  };
  std::vector<std::jthread> threads;
  for (size_t thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  threads.clear();
  // The objects took 5 MB. What stays is malloc's own.
  EXPECT_LT(mallinfo2().uordblks, before + 64'000);
}

TEST(Slabs, AThreadCanMakeAndFreeObjectsWhileItEnds) {
  static pthread_key_t key;
  static Class cls;
  cls = new_class();
  ASSERT_EQ(pthread_key_create(&key,
                               [](void* object) {
                                 object_dispose(static_cast<id>(object));
                                 object_dispose(class_createInstance(cls, 0));
                               }),
            0);
  const size_t before = mallinfo2().uordblks;
  for (int thread = 0; thread < 100; ++thread)
    std::thread{[] { pthread_setspecific(key, class_createInstance(cls, 0)); }}.join();
  EXPECT_LT(mallinfo2().uordblks, before + 64'000);
  pthread_key_delete(key);
}

TEST(Slabs, ACopyReadsNothingOfItsOriginalsNeighbour) {
  Class cls = new_class();
  std::array<id, 100> objects{};
  for (id& object : objects) object = class_createInstance(cls, 8);
  for (id object : objects) {
    const Filled copy{object_copy(object, 200), 200, 0};
    copy.dispose();
  }
  for (id object : objects) object_dispose(object);
}

TEST(Slabs, ACopyGetsNothingFromAnEarlierObjectInItsOriginalsBlock) {
  Class cls = new_class();
  for (size_t bytes = 8; bytes < 400; ++bytes) {
    id earlier = class_createInstance(cls, bytes);
    std::memset(object_getIndexedIvars(earlier), 'X', bytes);
    object_dispose(earlier);
    id original = class_createInstance(cls, bytes - 7);
    Filled{object_copy(original, 500), 500, 0}.dispose();
    object_dispose(original);
  }
}

// A sanitizer's own malloc may be locked in a child, and its objects are not in slabs.
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
TEST(Slabs, AForkedChildCanFreeWhatABusyThreadMade) {
  Class cls = new_class();
  std::array<id, 500> inherited{};
  std::atomic<bool> is_made = false;
  const std::jthread busy{[&](const std::stop_token& stop) {
    for (id& object : inherited) object = class_createInstance(cls, 0);
    is_made = true;
    for (std::array<id, 500> own{}; !stop.stop_requested();) {
      for (id& object : own) object = class_createInstance(cls, 0);
      for (id object : own) object_dispose(object);
    }
  }};
  while (!is_made) std::this_thread::yield();
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      for (id object : inherited) object_dispose(object);
      _exit(std::ranges::all_of(inherited, [&](id) { return class_createInstance(cls, 0) != nullptr; }) ? 0
                                                                                                        : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
  for (id object : inherited) object_dispose(object);
}
#endif

}  // namespace
}  // namespace impel::test

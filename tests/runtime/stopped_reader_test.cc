// A reader is stopped inside the real probe by a page fault: it has loaded a slot from the table, and the
// method that the slot points at is unreadable.
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

class Trap {
 public:
  explicit Trap(const void* address) {
    page_bytes_ = sysconf(_SC_PAGESIZE);
    page_ = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) & -page_bytes_);
    sem_init(&stopped_, 0, 0);
    sem_init(&resumed_, 0, 0);
    struct sigaction action{};
    action.sa_handler = [](int) {
      mprotect(page_, page_bytes_, PROT_READ | PROT_WRITE);
      sem_post(&stopped_);
      sem_wait(&resumed_);
    };
    sigaction(SIGSEGV, &action, &previous_);
    mprotect(page_, page_bytes_, PROT_NONE);
  }
  ~Trap() { sigaction(SIGSEGV, &previous_, nullptr); }

  static void await_reader() { sem_wait(&stopped_); }
  static void resume_reader() { sem_post(&resumed_); }

 private:
  static inline void* page_;
  static inline size_t page_bytes_;
  static inline sem_t stopped_, resumed_;
  struct sigaction previous_{};
};

long send_at_once(void* receiver, SEL selector) { return send(receiver, selector); }

long look_up_and_call(void* receiver, SEL selector) {
  id object = static_cast<id>(receiver);
  return reinterpret_cast<long (*)(id, SEL)>(objc_msg_lookup(object, selector))(object, selector);
}

class StoppedReader : public testing::TestWithParam<long (*)(void*, SEL)> {};
INSTANTIATE_TEST_SUITE_P(Probes, StoppedReader, testing::Values(send_at_once, look_up_and_call));

TEST_P(StoppedReader, BlocksNoSenderOrWriter) {
  const ScopedOption flush{IMPEL_OPTION_INVALIDATION, "flush"};
  // So many that the middle one's page holds nothing but methods.
  constexpr size_t kMethods = 8192;
  std::vector<impel_method> methods;
  for (size_t i = 0; i < kMethods; ++i) methods.push_back(method(numbered(i), 1));
  Class cls = new_class();
  ASSERT_TRUE(attach(cls, methods));
  OnStack object{cls};
  SEL trapped = numbered(kMethods / 2);
  SEL other = numbered(0);
  Method trapped_method = class_getInstanceMethod(cls, trapped);

  std::optional<Trap> trap;
  std::atomic<bool> is_set = false;
  long late_answer = 0;
  std::thread reader{[&] {
    send(&object, trapped);
    trap.emplace(trapped_method);
    is_set = true;
    late_answer = GetParam()(&object, trapped);
  }};
  while (!is_set) std::this_thread::yield();
  Trap::await_reader();
  EXPECT_EQ(statistics(cls).misses, 1U) << "the reader must have stopped on a hit";

  // Each of these replaces the table that the reader is in, and together they are many batches of garbage.
  constexpr long kChanges = 2000;
  const uint64_t retired_before = statistics().retired;
  for (long change = 0; change < kChanges; ++change) {
    const long answer = 2 + change % 100;
    attach(cls, {method(trapped, 2), method(other, answer)});
    EXPECT_EQ(send(&object, other), answer);
  }
  std::thread{[&] { EXPECT_EQ(send(&object, trapped), 2); }}.join();

  impel_reclaim();
  const impel_statistics meanwhile = statistics();
  EXPECT_GE(meanwhile.retired - retired_before, uint64_t{kChanges});
  if (under_rseq()) {
    EXPECT_EQ(meanwhile.freed, meanwhile.retired) << "an aborted sequence holds nothing up";
  } else {
    EXPECT_GE(meanwhile.retired - meanwhile.freed, uint64_t{kChanges}) << "its table must outlive the reader";
  }

  Trap::resume_reader();
  reader.join();
  EXPECT_TRUE(late_answer == 1 || late_answer == 2) << late_answer;
  impel_reclaim();
  EXPECT_EQ(statistics().retired_bytes, 0U);
}

TEST(StoppedSearch, MakesMissesGoWithoutCachingOnceMuchIsRetired) {
  constexpr size_t kMethods = 8192;
  std::vector<impel_method> methods;
  for (size_t i = 0; i < kMethods; ++i) methods.push_back(method(numbered(i), 1));
  Class searched = new_class();
  ASSERT_TRUE(attach(searched, methods));
  Method trapped = class_getInstanceMethod(searched, numbered(kMethods / 2));
  Class cls = class_with_methods(2);
  OnStack object{cls};
  send(&object, numbered(0));

  const Trap trap{trapped};
  std::thread reader{[searched, name = numbered(kMethods / 2)] { class_getInstanceMethod(searched, name); }};
  Trap::await_reader();
  // A class and its metaclass are 272 bytes, and the limit is 16 MiB.
  for (int i = 0; i < 70'000; ++i) objc_disposeClassPair(objc_allocateClassPair(nullptr, "Brief", 0));
  for (int i = 0; i < 200; ++i) EXPECT_EQ(send(&object, numbered(1)), 1);
  EXPECT_EQ(statistics(cls).entries, 1U);

  Trap::resume_reader();
  reader.join();
  for (int i = 0; i < 200; ++i) EXPECT_EQ(send(&object, numbered(1)), 1);
  EXPECT_EQ(statistics(cls).entries, 2U) << "the misses themselves must have freed what was retired";
}

}  // namespace
}  // namespace impel::test

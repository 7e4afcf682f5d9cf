// Who frees retired tables, what the observer may do, and what happens when membarrier starts to fail.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

constexpr int kBatch = 256;

// Replaces the table of a class whose method 0 is cached, `count` times. Needs the flush mode.
void retire_tables(Class cls, int count) {
  OnStack object{cls};
  for (int i = 0; i < count; ++i) {
    send(&object, numbered(0));
    attach(cls, {method(numbered(0), 0)});
  }
}

TEST(Reclamation, MissesAloneFreeTablesAndShareOneGracePeriodForEachBatch) {
  const ScopedOption policy{IMPEL_OPTION_POLICY, "always-grow"};
  Class root = class_with_methods(64);
  std::vector<OnStack> objects(kBatch);
  for (OnStack& object : objects) object.isa = new_class(root);
  impel_reclaim();
  const impel_statistics before = statistics();
  for (OnStack& object : objects) {
    for (int i = 0; i < 64; ++i) send(&object, numbered(i));
  }
  const impel_statistics after = statistics();
  EXPECT_GE(after.freed - before.freed, uint64_t{kBatch});
  EXPECT_LE(after.grace_periods - before.grace_periods, (after.retired - before.retired) / kBatch);
}

// A fork takes every lock of the runtime, so it would never return if the observer's thread held one.
TEST(Reclamation, TheObserverHoldsNoLockAndMayCallTheRuntime) {
  const ScopedOption flush{IMPEL_OPTION_INVALIDATION, "flush"};
  static int calls;
  Class cls = class_with_methods(1);
  impel_reclaim();
  impel_set_grace_period_observer(
      [](uint64_t, void* context) {
        ++calls;
        const pid_t child = fork();
        if (child == 0) _exit(0);
        EXPECT_EQ(waitpid(child, nullptr, 0), child);
        retire_tables(static_cast<Class>(context), 2 * kBatch);
        impel_set_grace_period_observer(nullptr, nullptr);
      },
      cls);
  retire_tables(cls, 1);
  impel_reclaim();
  EXPECT_EQ(calls, 1);
  impel_reclaim();
  EXPECT_EQ(statistics().retired_bytes, 0U);
}

// Makes a system call fail in every thread.
void forbid(uint32_t call) {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter), 0);
}

// Runs `body` in a child, which must pass and must write exactly one line, that ends with `ending`.
void expect_one_warning_from(void (*body)(), const std::string& ending) {
  const ScopedOption flush{IMPEL_OPTION_INVALIDATION, "flush"};
  impel_reclaim();
  EXPECT_EXIT((body(), _exit(testing::Test::HasFailure())), testing::ExitedWithCode(0),
              "^impel: membarrier failed [^\n]*" + ending + "\n$");
}

void lose_membarrier_beside_senders() {
  constexpr long kMethods = 32;
  Class cls = class_with_methods(kMethods);
  std::vector<SEL> names;
  for (long i = 0; i < kMethods; ++i) names.push_back(numbered(i));
  std::atomic<long> wrong = 0;
  std::latch started{4}, finished{1};
  const auto keep_sending = [&] {
    OnStack object{cls};
    for (started.count_down(); !finished.try_wait();) {
      for (long i = 0; i < kMethods; ++i) {
        if (send(&object, names[i]) != i) ++wrong;
      }
    }
  };
  // The last never calls the runtime, as a thread that has only hit caches leaves no trace in it.
  const std::array threads{std::jthread{keep_sending}, std::jthread{keep_sending}, std::jthread{keep_sending},
                           std::jthread{[&] { started.count_down(), finished.wait(); }}};
  started.wait();
  retire_tables(cls, 4 * kBatch);
  forbid(SYS_membarrier);
  retire_tables(cls, 2 * kBatch);
  EXPECT_FALSE(under_rseq());
  // How soon each thread is proved to have left rseq is up to the scheduler.
  for (const uint64_t goal = statistics().retired + 4 * kBatch; statistics().freed < goal;)
    retire_tables(cls, kBatch);
  finished.count_down();
  EXPECT_EQ(wrong, 0);
}

TEST(LostMembarrier, TablesAreFreedUnderEpochsWhileThreadsSendAndSleep) {
  if (!under_rseq()) GTEST_SKIP() << "epochs do not call membarrier";
  for (int i = 0; i < 5; ++i)
    expect_one_warning_from(lose_membarrier_beside_senders, "use epochs from now on");
}

void lose_membarrier_and_proc() {
  std::latch finished{1};
  const std::jthread unknown{[&] { finished.wait(); }};
  forbid(SYS_membarrier);
  forbid(SYS_openat);
  const uint64_t freed = statistics().freed;
  retire_tables(class_with_methods(1), 4 * kBatch);
  impel_reclaim();
  EXPECT_EQ(statistics().freed, freed);
  finished.count_down();
}

TEST(LostMembarrier, TablesAreKeptIfTheThreadsCannotBeListed) {
  if (!under_rseq()) GTEST_SKIP() << "epochs do not call membarrier";
  expect_one_warning_from(lose_membarrier_and_proc, "can be listed");
}

}  // namespace
}  // namespace impel::test

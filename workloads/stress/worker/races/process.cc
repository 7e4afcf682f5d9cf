// Threads that come and go, and forked children.
#include <fmt/format.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "workloads/process/child.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// Enough retired tables that a child has to reclaim some.
constexpr unsigned kChangesInChild = 40;

struct Errand {
  std::span<const Message> messages;
  TrackedObjects* tracked;
  Random& random;

  void run() const {
    CheckingSender{random}.send(messages);
    if (tracked != nullptr) use_private_associations(*tracked, random);
  }
};

// This key is created after the runtime's keys, so its destructor runs after the runtime has cleaned up the
// thread.
pthread_key_t last_errand_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* errand) { static_cast<const Errand*>(errand)->run(); });
    return made;
  }();
  return key;
}

// Uses the runtime widely, so that the child hangs if any lock was left held by another thread at the fork.
void use_runtime_in_child(Round& round, const ClassTree& inherited, TrackedObjects* tracked, Random& random) {
  const StressedRuntime& runtime = stressed_runtime();
  CheckingSender sender{random};
  sender.send(inherited.shuffled_messages(random));

  ClassTree own{round, {.leaves = 2}, "Child"};
  MethodGroup& group = own.add_group({.name = "forked", .methods = 2, .class_methods = 1});
  for (unsigned i = 0; i < kChangesInChild; ++i) {
    attach_next_version(own.link(0), group);
    sender.send(group.messages);
  }
  runtime.objc_sync_enter(own.instance(0));
  runtime.objc_sync_exit(own.instance(0));
  if (tracked == nullptr) return;
  for (int i = 0; i < 64; ++i) {
    use_private_associations(*tracked, random);
    id object = tracked->create(TrackedObjects::Kind::plain);
    TrackedObjects::payload(object).is_weakly_held = true;
    runtime.objc_initWeak(&TrackedObjects::payload(object).weak_self, object);
    runtime.objc_release(object);
  }
}

}  // namespace

void add_thread_starters(Round& round, const ClassTree& tree, TrackedObjects* tracked) {
  round.add_threads("start-thread", 2, [&tree, tracked](RacingThread& thread) {
    const std::vector<Message> messages = tree.shuffled_messages(thread.random);
    const Errand errand{messages, tracked, thread.random};
    while (thread.goes_on()) {
      std::jthread{[&errand] {
        stressed_runtime().enter_thread();
        errand.run();
        pthread_setspecific(last_errand_key(), &errand);
      }}.join();
    }
  });
}

void add_forker(Round& round, const ClassTree& tree, TrackedObjects* tracked) {
  round.add_threads("fork", 1, [&round, &tree, tracked](RacingThread& thread) {
    while (thread.goes_on()) {
      const pid_t parent = getpid();
      const pid_t child = fork();
      if (child < 0) cannot_go_on("no process could be started");
      if (child == 0) {
        // If the child hangs, this thread is reported as hung and the worker is killed. The child must die
        // with it.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) use_runtime_in_child(round, tree, tracked, thread.random);
        _exit(0);
      }
      int status = 0;
      TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
      if (status != 0)
        violation("a forked child", "to use the runtime and exit", describe_wait_status(status));
      thread.pause_briefly();
    }
  });
}

}  // namespace impel

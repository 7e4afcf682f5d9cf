// Threads that come and go, and forked children.
#include <fmt/format.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "workloads/stress/wait_status.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

// Enough retired tables that a child has to reclaim some.
constexpr unsigned kChangesInChild = 40;

struct Errand {
  std::span<const Message> messages;
  Mortals* mortals;
  Random& random;

  void run() const {
    Sender{random}.send(messages);
    if (mortals != nullptr) use_private_associations(*mortals, random);
  }
};

// Made after the runtime's keys, so its destructor runs once the runtime has already taken leave of the
// thread.
pthread_key_t last_errand_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* errand) { static_cast<const Errand*>(errand)->run(); });
    return made;
  }();
  return key;
}

// Whatever locks the other threads held at the fork, the child needs them all.
void use_runtime_in_child(Round& round, const Family& inherited, Mortals* mortals, Random& random) {
  const Subject& runtime = subject();
  Sender sender{random};
  sender.send(inherited.shuffled_messages(random));

  Family own{round, {.leaves = 2}, "Child"};
  Lane& lane = own.add_lane({.name = "forked", .methods = 2, .class_methods = 1});
  for (unsigned i = 0; i < kChangesInChild; ++i) {
    attach_next_version(own.link(0), lane);
    sender.send(lane.messages);
  }
  runtime.objc_sync_enter(own.instance(0));
  runtime.objc_sync_exit(own.instance(0));
  if (mortals == nullptr) return;
  for (int i = 0; i < 64; ++i) {
    use_private_associations(*mortals, random);
    id mortal = mortals->create(Mortals::Kind::plain);
    Mortals::payload(mortal).is_weakly_held = true;
    runtime.objc_initWeak(&Mortals::payload(mortal).weak_self, mortal);
    runtime.objc_release(mortal);
  }
}

}  // namespace

void add_thread_starters(Round& round, const Family& family, Mortals* mortals) {
  round.add_threads("start-thread", 2, [&family, mortals](Actor& actor) {
    const std::vector<Message> messages = family.shuffled_messages(actor.random);
    const Errand errand{messages, mortals, actor.random};
    while (actor.goes_on()) {
      std::jthread{[&errand] {
        subject().enter_thread();
        errand.run();
        pthread_setspecific(last_errand_key(), &errand);
      }}.join();
    }
  });
}

void add_forker(Round& round, const Family& family, Mortals* mortals) {
  round.add_threads("fork", 1, [&round, &family, mortals](Actor& actor) {
    while (actor.goes_on()) {
      const pid_t parent = getpid();
      const pid_t child = fork();
      if (child < 0) cannot_go_on("no process could be started");
      if (child == 0) {
        // A child that hangs shows as this thread hanging, and must not outlive the worker then.
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent) use_runtime_in_child(round, family, mortals, actor.random);
        _exit(0);
      }
      int status = 0;
      TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
      if (status != 0)
        violation("a forked child", "to use the runtime and exit", describe_wait_status(status));
      actor.dawdle();
    }
  });
}

}  // namespace impel

// Checks that a send completes no matter where other threads are stopped, and also inside a signal handler. A
// timer repeatedly stops every thread but one, at an arbitrary instruction, until that one has sent a batch
// of messages.
#include <csignal>

#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using std::memory_order_relaxed;

// Only every third signal stops a thread. A signal that arrives during a stop is delivered as the stop ends,
// so a thread that stopped on every signal might never run.
constexpr unsigned kSignalsForEachStop = 3;
constexpr std::size_t kSendsInHandler = 8;

// The thread that is never stopped. It calls nothing but sends, so that nothing else can hold it up.
class Witness {
 public:
  // Only messages whose methods never change, since checking another kind may allocate.
  explicit Witness(const ClassTree& tree) {
    for (std::size_t member = 0; member < tree.size(); ++member) {
      const std::span messages = tree.stable_messages(member);
      messages_.insert(messages_.end(), messages.begin(), messages.end());
    }
  }

  // Sends to every class before the round, because a class's first message may have to wait for another
  // thread.
  void initialize_classes(Random& random) const { CheckingSender{random}.send(messages_); }

  void run(RacingThread& thread) {
    sigset_t interruption;
    sigemptyset(&interruption);
    sigaddset(&interruption, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &interruption, nullptr);
    thread.leave_out_of_lulls();
    CheckingSender sender{thread.random};
    for (is_running_.store(true, memory_order_relaxed); thread.goes_on();) {
      sender.send(messages_);
      batches_.fetch_add(1, memory_order_relaxed);
    }
    is_running_.store(false, memory_order_relaxed);
  }

  // In a signal handler.
  void stop_this_thread() const {
    thread_local unsigned signals = 0;
    const std::uint64_t before = batches_.load(memory_order_relaxed);
    for (std::size_t i = 0; i < kSendsInHandler; ++i)
      send_and_check(messages_[(before + signals * kSendsInHandler + i) % messages_.size()]);
    if (++signals % kSignalsForEachStop != 0) return;
    // The first batch to end may have begun before the stop.
    while (is_running_.load(memory_order_relaxed) && batches_.load(memory_order_relaxed) < before + 2) nap();
  }

 private:
  static void send_and_check(const Message& message) {
    const auto answer = stressed_runtime().send<std::uint32_t>(message.receiver, message.selector);
    if (!kUnchanging.state().is_settled_at(answer - message.first_body))
      violation("a send in a signal handler", "the method that the class was given", "another method");
  }

  std::vector<Message> messages_;
  std::atomic<bool> is_running_ = false;
  std::atomic<std::uint64_t> batches_ = 0;
};

}  // namespace

void add_stops(Round& round, const ClassTree& tree) {
  Witness& witness = round.make<Witness>(tree);
  witness.initialize_classes(round.random);
  round.signal_interval = 100us + Duration{round.random.below(200'000)};
  round.when_interrupted = [&witness] { witness.stop_this_thread(); };
  round.add_threads("send-unstopped", 1, [&witness](RacingThread& thread) { witness.run(thread); });
}

}  // namespace impel

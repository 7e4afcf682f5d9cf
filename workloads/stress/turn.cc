#include "workloads/stress/turn.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/measure/system_files.h"
#include "workloads/process/child.h"
#include "workloads/stress/scoreboard.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using Ending = Scoreboard::Ending;
using Verdict = Turn::Verdict;

constexpr Duration kTick = 10ms;
// A longer gap between ticks means that this process was stopped, or the machine was; that is not a hang.
constexpr Duration kLongestTick = 100ms;

class SharedScoreboard {
 public:
  SharedScoreboard() {
    void* memory = ftruncate(file.get(), sizeof(Scoreboard)) == 0
                       ? mmap(nullptr, sizeof(Scoreboard), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
      throw std::system_error{errno, std::generic_category(), "cannot make a scoreboard"};
    board_ = new (memory) Scoreboard{};
  }
  ~SharedScoreboard() { munmap(board_, sizeof(Scoreboard)); }

  Scoreboard& operator*() const { return *board_; }

  const Descriptor file = Descriptor::memory_file();

 private:
  Scoreboard* board_;
};

// The worker stays in our process group, so that job control stops and continues both together.
Launch launch_of(const StressSetting& setting, int scoreboard) {
  // Whatever a runtime prints must not get into a report on standard output.
  Launch launch{{setting.worker},
                setting.variables,
                {{STDOUT_FILENO, STDERR_FILENO}, {kScoreboardDescriptor, scoreboard}}};
  // It hears of Ctrl-C from us, and can still end its round.
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&launch.blocked_signals, signal);
  return launch;
}

std::uint64_t progress_of(const Scoreboard& board) {
  std::uint64_t total = board.rounds;
  for (const Scoreboard::Role& role : board.roles) total += role.steps;
  return total;
}

std::string running_roles(const Scoreboard& board) {
  std::vector<std::string> roles;
  for (const Scoreboard::Role& role : board.roles) {
    if (role.running > 0) roles.push_back(fmt::format("{} x {}", role.running.load(), role.name.get()));
  }
  if (roles.empty()) return "the worker, between rounds";
  return fmt::format("the worker, with these threads running: {}", fmt::join(roles, ", "));
}

enum class Stopped { by_itself, for_hanging, for_its_memory };

// Waits until the worker has ended, or must be ended. Every round ends soon after its time, so one
// stuck thread stops all progress.
Stopped follow(Child& worker, Scoreboard& board, Turn& turn, const StressSetting& setting,
               const std::stop_token& stop) {
  auto last_tick = std::chrono::steady_clock::now();
  std::uint64_t progress = 0;
  Duration progressed_at{};
  while (!worker.poll()) {
    if (turn.ran >= turn.allowed || stop.stop_requested()) board.stop = true;
    std::this_thread::sleep_for(kTick);
    const auto previous_tick = std::exchange(last_tick, std::chrono::steady_clock::now());
    turn.ran += std::min<Duration>(last_tick - previous_tick, kLongestTick);
    if (const std::uint64_t now = progress_of(board); std::exchange(progress, now) != now) {
      progressed_at = turn.ran;
    }
    const bool hangs = turn.ran - progressed_at > setting.hang_timeout;
    if (hangs) return Stopped::for_hanging;
    if (resident_bytes(worker.id()) > setting.memory_limit) return Stopped::for_its_memory;
  }
  return Stopped::by_itself;
}

void copy_counts(const Scoreboard& board, Turn& turn) {
  turn.options = board.options.get();
  turn.emulation = board.emulation.get();
  turn.rounds = board.rounds;
  turn.sends = board.sends;
  turn.signals = board.signals;
  turn.heap = board.heap;
  turn.resident = board.resident;
  for (const Scoreboard::Role& role : board.roles) {
    if (role.steps > 0) turn.steps[role.name.get()] = role.steps;
  }
}

void judge(const Scoreboard& board, Stopped stopped, int status, const StressSetting& setting, Turn& turn) {
  const auto find = [&turn](Verdict verdict, std::string subject, std::string expected, std::string seen) {
    turn.verdict = verdict;
    turn.subject = std::move(subject);
    turn.expected = std::move(expected);
    turn.seen = std::move(seen);
  };
  const auto as_told = [&](Verdict verdict) {
    find(verdict, board.subject.get(), board.expected.get(), board.seen.get());
  };
  const Ending ending = board.ending;
  if (ending == Ending::refused) throw InputError{board.subject.get()};
  if (ending == Ending::unsupported) return as_told(Verdict::unsupported);
  if (ending == Ending::violated) return as_told(Verdict::failed);
  if (ending == Ending::failed) return as_told(Verdict::crashed);
  if (stopped == Stopped::for_hanging) {
    return find(Verdict::hung, running_roles(board), "progress",
                "none for " + format_duration(setting.hang_timeout));
  }
  if (stopped == Stopped::for_its_memory) {
    return find(Verdict::failed, "resident memory", "level",
                fmt::format("more than {} MiB", setting.memory_limit >> 20));
  }
  if (WIFSIGNALED(status)) turn.signal = WTERMSIG(status);
  // A sanitizer may find leaks after the worker has said that it passed.
  if (status != 0 || ending != Ending::passed) {
    find(Verdict::crashed, running_roles(board), "an orderly end", describe_wait_status(status));
  }
}

}  // namespace

Turn take_turn(Turn turn, const StressSetting& setting, const std::stop_token& stop) {
  const SharedScoreboard shared;
  Scoreboard& board = *shared;
  board.library.set(setting.library.native());
  board.scenario = turn.scenario;
  board.senders = setting.senders;
  board.seed = turn.seed;
  board.supervisor = getpid();

  Child worker{launch_of(setting, shared.file.get())};
  const Stopped stopped = follow(worker, board, turn, setting, stop);
  const int status = worker.kill();
  copy_counts(board, turn);
  judge(board, stopped, status, setting, turn);
  return turn;
}

}  // namespace impel

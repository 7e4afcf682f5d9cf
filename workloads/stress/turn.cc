#include "workloads/stress/turn.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/base/shared_file.h"
#include "workloads/measure/system_files.h"
#include "workloads/process/child.h"
#include "workloads/process/watchdog.h"
#include "workloads/stress/scoreboard.h"

namespace impel {
namespace {

using namespace std::chrono_literals;
using Breach = Watchdog::Breach;
using Ending = Scoreboard::Ending;
using Verdict = Turn::Verdict;

constexpr Duration kTick = 10ms;

// The worker stays in our process group, so that job control stops and continues both together.
Launch launch_of(const StressSetting& setting, int scoreboard) {
  // Whatever a runtime prints must not get into a report on standard output.
  Launch launch{{setting.worker},
                setting.variables,
                {{STDOUT_FILENO, STDERR_FILENO}, {kScoreboardDescriptor, scoreboard}}};
  // The worker blocks these signals. We tell it about Ctrl-C, so that it can finish its round.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&launch.blocked_signals, signal);
  launch.forget_inherited_runtime();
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

// Waits until the worker has ended, or must be ended. Every round ends soon after its time, so one
// stuck thread stops all progress.
std::optional<Breach> follow(Child& worker, Scoreboard& board, Turn& turn, const StressSetting& setting,
                             const std::stop_token& stop) {
  Watchdog watchdog{{setting.hang_timeout, setting.memory_limit}};
  for (std::uint64_t progress = 0; !worker.poll();) {
    if (turn.ran >= turn.allowed || stop.stop_requested()) board.stop = true;
    std::this_thread::sleep_for(kTick);
    if (const std::uint64_t now = progress_of(board); std::exchange(progress, now) != now)
      watchdog.note_progress();
    const auto breach = watchdog.check(resident_bytes(worker.id()));
    turn.ran = watchdog.watched();
    if (breach) return breach;
  }
  return std::nullopt;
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

void judge(const Scoreboard& board, std::optional<Breach> breach, int status, const StressSetting& setting,
           Turn& turn) {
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
  if (breach == Breach::hung) {
    return find(Verdict::hung, running_roles(board), "progress",
                "none for " + format_duration(setting.hang_timeout));
  }
  if (breach == Breach::too_large) {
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
  const SharedFile<Scoreboard> shared;
  Scoreboard& board = *shared;
  board.library.set(setting.library.native());
  board.scenario = turn.scenario;
  board.senders = setting.senders;
  board.seed = turn.seed;
  board.supervisor = getpid();

  Child worker{launch_of(setting, shared.descriptor())};
  const auto breach = follow(worker, board, turn, setting, stop);
  const int status = worker.kill();
  copy_counts(board, turn);
  judge(board, breach, status, setting, turn);
  return turn;
}

}  // namespace impel

#include "workloads/stress/worker/report.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace impel {
namespace {

using Ending = Scoreboard::Ending;

Scoreboard* board;

}  // namespace

bool open_scoreboard() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct stat file{};
  if (fstat(kScoreboardDescriptor, &file) != 0 || file.st_size != sizeof(Scoreboard)) return false;
  void* memory =
      mmap(nullptr, sizeof(Scoreboard), PROT_READ | PROT_WRITE, MAP_SHARED, kScoreboardDescriptor, 0);
  if (memory == MAP_FAILED) return false;
  board = static_cast<Scoreboard*>(memory);
  // A different parent means that the supervisor died before the parent-death signal was set.
  return board->supervisor == getppid();
}

Scoreboard& scoreboard() { return *board; }

void end_turn(Ending ending, std::string_view subject, std::string_view expected, std::string_view seen) {
  if (Ending none = Ending::none; board->ending.compare_exchange_strong(none, Ending::claimed)) {
    board->subject.set(subject);
    board->expected.set(expected);
    board->seen.set(seen);
    board->ending = ending;
  }
  while (board->ending == Ending::claimed) sched_yield();
  _exit(EXIT_FAILURE);
}

void cannot_go_on(std::string_view why) { end_turn(Ending::failed, "the worker", "an orderly end", why); }

Scoreboard::Role& role_named(std::string_view name) {
  for (Scoreboard::Role& role : board->roles) {
    if (role.name.get().empty()) role.name.set(name);
    if (role.name.get() == name) return role;
  }
  cannot_go_on("the scenario has too many roles");
}

}  // namespace impel

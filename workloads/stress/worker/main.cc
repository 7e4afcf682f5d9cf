// impel-stress: loads one runtime and gives one stress scenario its turn. See workloads/stress/scoreboard.h.
#include <cstdio>
#include <exception>

#include "workloads/base/input_error.h"
#include "workloads/stress/worker/interruptions.h"
#include "workloads/stress/worker/memory_watch.h"
#include "workloads/stress/worker/races/races.h"
#include "workloads/stress/worker/report.h"

namespace impel {
namespace {

void run_rounds(Scoreboard& board) {
  load_stressed_runtime(board.library.get());
  stressed_runtime().enter_thread();
  Interruptions::install_handler();
  MemoryWatch memory;
  bool is_last = false;
  for (unsigned number = 0; !is_last; ++number) {
    bool leaves_nothing = false;
    {
      Round round{board.seed, number};
      set_up_scenario(board.scenario, round);
      round.run();
      is_last = round.is_last || board.stop;
      leaves_nothing = round.disposes_of_classes && !round.loads_images;
    }
    if (leaves_nothing) memory.after_round();
    ++board.rounds;
  }
  if (stressed_runtime().impel_reclaim) stressed_runtime().impel_reclaim();
  memory.after_last_round();
}

}  // namespace
}  // namespace impel

int main() {
  using namespace impel;
  if (!open_scoreboard()) {
    std::fputs("impel-stress is started by the impel program; try `impel stress`\n", stderr);
    return 2;
  }
  try {
    run_rounds(scoreboard());
  } catch (const InputError& error) {
    end_turn(Scoreboard::Ending::refused, error.what());
  } catch (const std::exception& error) {
    cannot_go_on(error.what());
  }
  scoreboard().ending = Scoreboard::Ending::passed;
}

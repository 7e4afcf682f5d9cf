// impel-launcher: runs a user's program once, and reports what it used. It is a program of its own because a
// process's peak memory starts from that of whatever started it, and because it must clean up after an impel
// that was killed.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "workloads/input/json.h"
#include "workloads/measure/cores.h"
#include "workloads/measure/short_turns.h"
#include "workloads/process/child.h"
#include "workloads/program/launcher/limited_run.h"

namespace impel::launcher {
namespace {

// Keeps the core busy after this launcher's program has ended, so that the other programs on the core keep
// the same share of it and still find its caches cold. Running the program again would have the same effect,
// but it would have to be killed in the middle of its work.
void keep_busy(unsigned core, std::uint64_t programs_bytes) {
  constexpr std::uint64_t kMostBytes = 2 << 20, kCacheLine = 64;
  run_only_on({&core, 1});
  ask_for_short_turns();
  std::vector<char> memory(std::min(programs_bytes, kMostBytes));
  for (pollfd ends[] = {{kReport}, {kOthersRunning}}; poll(ends, 2, 0) == 0;) {
    for (std::size_t at = 0; at < memory.size(); at += kCacheLine)
      static_cast<volatile char&>(memory[at]) = 1;
  }
}

void run() {
  for (const int ours : {kOrder, kReport, kRunning, kOthersRunning}) fcntl(ours, F_SETFD, FD_CLOEXEC);
  // Without O_APPEND, two processes that write to a memory file at once may overwrite each other's output.
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) fcntl(output, F_SETFL, O_APPEND);
  const Order order = Json::from_cbor(whole_content(kOrder));
  LimitedRun program{order};
  const std::optional<Report> report = program.watch();
  if (!report) return;
  close(kRunning);
  dprintf(kReport, "%s\n", json_text(*report).c_str());
  if (order.core) keep_busy(*order.core, report->peak_bytes);
  for (pollfd reader{kReport}; poll(&reader, 1, -1) <= 0;) continue;
}

}  // namespace
}  // namespace impel::launcher

int main() try {
  impel::launcher::run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "impel-launcher, which only `impel compare` runs: %s\n", error.what());
  return 1;
}

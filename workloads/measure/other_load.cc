#include "workloads/measure/other_load.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace impel {

OtherLoad::Seconds OtherLoad::read() const {
  Seconds seconds;
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::ifstream lines{"/proc/stat"};
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    std::istringstream fields{line.substr(3)};
    if (unsigned core = 0; fields.peek() == ' ' || !(fields >> core) || std::ranges::count(cores_, core) == 0)
      continue;
    double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, interrupts = 0, deferred = 0, stolen = 0;
    fields >> user >> nice >> system >> idle >> waiting >> interrupts >> deferred >> stolen;
    const double busy = user + nice + system + interrupts + deferred + stolen;
    seconds.busy += busy / ticks_per_second;
    seconds.all += (busy + idle + waiting) / ticks_per_second;
  }
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      seconds.ours += static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  }
  return seconds;
}

std::optional<double> OtherLoad::share() const {
  constexpr double kShortestSeconds = 0.2;  // the kernel counts in hundredths
  const Seconds now = read();
  const double all = now.all - start_.all;
  if (all <= kShortestSeconds * static_cast<double>(cores_.size())) return std::nullopt;
  return std::clamp((now.busy - start_.busy - (now.ours - start_.ours)) / all, 0.0, 1.0);
}

}  // namespace impel

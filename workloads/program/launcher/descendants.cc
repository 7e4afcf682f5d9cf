#include "workloads/program/launcher/descendants.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "workloads/measure/system_files.h"

namespace impel::launcher {
namespace {

// The fields of a `stat` file that follow the name, which may itself hold any character. None if it has gone.
std::vector<std::string> stat_fields(const std::string& folder) {
  std::string text;
  std::getline(std::ifstream{folder + "/stat"}, text, '\0');
  std::istringstream fields{text.substr(text.rfind(')') + 1)};
  return {std::istream_iterator<std::string>{fields}, {}};
}

constexpr std::size_t kState = 0, kChildrensUserTicks = 13, kChildrensSystemTicks = 14;

}  // namespace

Descendants::Descendants() : processes_{getpid()} {
  for (std::size_t next = 0; next < processes_.size(); ++next) {
    std::error_code gone;
    for (std::filesystem::directory_iterator thread{fmt::format("/proc/{}/task", processes_[next]), gone};
         thread != end(thread); thread.increment(gone)) {
      if (next > 0) threads_.push_back(thread->path());
      std::ifstream children{thread->path() / "children"};
      for (pid_t child = 0; children >> child;) processes_.push_back(child);
    }
  }
  processes_.erase(processes_.begin());
}

unsigned Descendants::runnable_threads() const {
  return std::ranges::count_if(threads_, [](const std::string& thread) {
    const auto fields = stat_fields(thread);
    return !fields.empty() && fields[kState] == "R";
  });
}

double Descendants::cpu_seconds() const {
  double seconds = 0;
  for (const pid_t process : processes_) {
    clockid_t clock = 0;
    if (timespec own{}; clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &own) == 0)
      seconds += static_cast<double>(own.tv_sec) + 1e-9 * static_cast<double>(own.tv_nsec);
    const auto fields = stat_fields(fmt::format("/proc/{}", process));
    if (fields.size() <= kChildrensSystemTicks) continue;
    seconds += (std::stod(fields[kChildrensUserTicks]) + std::stod(fields[kChildrensSystemTicks])) /
               static_cast<double>(sysconf(_SC_CLK_TCK));
  }
  return seconds;
}

std::uint64_t Descendants::most_resident_bytes() const {
  std::uint64_t most = 0;
  for (const pid_t process : processes_) most = std::max(most, resident_bytes(process));
  return most;
}

std::string Descendants::first_name() const {
  return processes_.empty() ? "" : field_of(fmt::format("/proc/{}/comm", processes_[0]), "").value_or("");
}

void Descendants::signal(int number) const {
  for (const pid_t process : processes_) kill(process, number);
}

}  // namespace impel::launcher

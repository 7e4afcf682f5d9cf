#include "workloads/process/descendants.h"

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

namespace impel {
namespace {

// A `stat` file, by the numbers that proc(5) gives its fields. Empty if the process has gone.
std::vector<std::string> stat_fields(const std::string& folder) {
  std::string text;
  std::getline(std::ifstream{folder + "/stat"}, text, '\0');
  // The name may hold any character.
  const std::size_t name = text.find('(') + 1, name_end = text.rfind(')');
  if (name_end == text.npos) return {};
  std::vector<std::string> fields{"", "", text.substr(name, name_end - name)};
  std::istringstream rest{text.substr(name_end + 1)};
  fields.insert(fields.end(), std::istream_iterator<std::string>{rest}, {});
  return fields;
}

constexpr std::size_t kName = 2, kState = 3, kChildrensUserTicks = 16, kChildrensSystemTicks = 17,
                      kStartTime = 22, kIgnoredSignals = 33;

}  // namespace

std::optional<ProcessState> ProcessState::of(pid_t id) {
  clockid_t clock = 0;
  timespec own{};
  if (clock_getcpuclockid(id, &clock) != 0 || clock_gettime(clock, &own) != 0) return std::nullopt;
  const auto fields = stat_fields(fmt::format("/proc/{}", id));
  if (fields.size() <= kIgnoredSignals) return std::nullopt;
  const double ticks = std::stod(fields[kChildrensUserTicks]) + std::stod(fields[kChildrensSystemTicks]);
  return ProcessState{
      .id = id,
      .started = std::stoull(fields[kStartTime]),
      .name = fields[kName],
      .own_cpu_seconds = static_cast<double>(own.tv_sec) + 1e-9 * static_cast<double>(own.tv_nsec),
      .waited_cpu_seconds = ticks / static_cast<double>(sysconf(_SC_CLK_TCK)),
      .ignores_children = (std::stoull(fields[kIgnoredSignals]) >> (SIGCHLD - 1) & 1) != 0};
}

Descendants::Descendants(std::span<const pid_t> strangers) : processes_{getpid()} {
  for (std::size_t next = 0; next < processes_.size(); ++next) {
    std::error_code gone;
    for (std::filesystem::directory_iterator thread{fmt::format("/proc/{}/task", processes_[next]), gone};
         thread != end(thread); thread.increment(gone)) {
      if (next > 0) threads_.push_back(thread->path());
      std::ifstream children{thread->path() / "children"};
      for (pid_t child = 0; children >> child;) {
        if (std::ranges::count(strangers, child) == 0) processes_.push_back(child);
      }
    }
  }
  processes_.erase(processes_.begin());
}

std::vector<ProcessState> Descendants::states() const {
  std::vector<ProcessState> states;
  for (const pid_t process : processes_) {
    if (auto state = ProcessState::of(process)) states.push_back(std::move(*state));
  }
  return states;
}

unsigned Descendants::runnable_threads() const {
  return std::ranges::count_if(threads_, [](const std::string& thread) {
    const auto fields = stat_fields(thread);
    return fields.size() > kState && fields[kState] == "R";
  });
}

std::uint64_t Descendants::most_resident_bytes() const {
  std::uint64_t most = 0;
  for (const pid_t process : processes_) most = std::max(most, resident_bytes(process));
  return most;
}

void Descendants::signal(int number) const {
  for (const pid_t process : processes_) kill(process, number);
}

}  // namespace impel

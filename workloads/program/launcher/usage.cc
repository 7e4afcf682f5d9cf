#include "workloads/program/launcher/usage.h"

#include <algorithm>
#include <utility>

#include "workloads/measure/system_files.h"

namespace impel::launcher {

void Usage::note(const ProcessState& process) {
  double& seen = seen_cpu_seconds_[{process.id, process.started}];
  all_seen_seconds_ += process.own_cpu_seconds - std::exchange(seen, process.own_cpu_seconds);
  seen_peak_bytes_ = std::max(seen_peak_bytes_, peak_resident_bytes(process.id));
  some_ignore_children_ |= process.ignores_children;
}

void Usage::note_end(pid_t process, const rusage& its_usage) {
  if (const auto state = ProcessState::of(process)) note(*state);
  ended_peak_bytes_ = std::max(ended_peak_bytes_, std::uint64_t{1024} * its_usage.ru_maxrss);
}

double Usage::collected_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double Usage::cpu_seconds() const { return std::max(collected_cpu_seconds(), all_seen_seconds_); }

// The peak in rusage and the peak in /proc differ a little, so /proc's is used only if rusage may lack a
// process.
std::uint64_t Usage::peak_bytes() const {
  return has_unwaited() ? std::max(ended_peak_bytes_, seen_peak_bytes_) : ended_peak_bytes_;
}

// /proc does not show SA_NOCLDWAIT. It is detected when the CPU time that we saw exceeds the time that we
// collected.
bool Usage::has_unwaited() const {
  constexpr double kRounding = 1e-3;
  return some_ignore_children_ || all_seen_seconds_ > collected_cpu_seconds() + kRounding;
}

}  // namespace impel::launcher

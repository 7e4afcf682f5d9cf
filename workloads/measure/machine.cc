#include "workloads/measure/machine.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <vector>

#include "workloads/measure/system_files.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

std::optional<double> number_in(const std::optional<std::string>& text) {
  double number = 0;
  if (text && std::istringstream{*text} >> number && number >= 0) return number;
  return std::nullopt;
}

// Version 2 has "QUOTA PERIOD" or "max PERIOD" in one file; version 1 has two files, and -1 for no quota.
std::optional<double> quota_in(const fs::path& group) {
  double quota = 0, period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? std::optional{quota / period} : std::nullopt;
}

std::optional<double> throttled_seconds_in(const fs::path& group) {
  if (const auto micro = number_in(field_of(group / "cpu.stat", "throttled_usec"))) return *micro / 1e6;
  if (const auto nano = number_in(field_of(group / "cpu.stat", "throttled_time"))) return *nano / 1e9;
  return std::nullopt;
}

// The folders of this process's control group for one controller, and of the groups above it. A container
// sees its own group at the top of the mount, whatever path /proc gives.
std::vector<fs::path> control_groups(const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream memberships{"/proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    for (fs::path group = fs::path{path}.relative_path();; group = group.parent_path()) {
      groups.push_back(fs::path{"/sys/fs/cgroup"} / controllers / group);
      if (group.empty()) break;
    }
  }
  return groups;
}

}  // namespace

// An Arm processor has no name there, but a number for its maker and one for each design of core that it has.
std::optional<std::string> processor_name(const std::string& cpuinfo) {
  std::set<std::string> designs;
  std::ifstream lines{cpuinfo};
  for (std::string line, maker; std::getline(lines, line);) {
    const std::string value = line.substr(line.rfind(' ') + 1);
    if (line.starts_with("CPU implementer")) maker = value;
    if (line.starts_with("CPU part")) designs.insert(fmt::format("implementer {} part {}", maker, value));
  }
  if (designs.empty()) return field_of(cpuinfo, "model name");
  return fmt::format("Arm {}", fmt::join(designs, " and "));
}

Machine describe_machine() {
  utsname system{};
  uname(&system);
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  Machine machine{.cpu = processor_name("/proc/cpuinfo").value_or(system.machine),
                  .architecture = system.machine,
                  .kernel = system.release,
                  .cores = static_cast<unsigned>(CPU_COUNT(&allowed))};
  // The tightest quota is the one that binds.
  for (const fs::path& group : control_groups("cpu")) {
    const auto quota = quota_in(group);
    if (!quota || (machine.cpu_limit && *quota >= *machine.cpu_limit)) continue;
    machine.cpu_limit = quota;
    machine.throttled_seconds = throttled_seconds_in(group);
  }
  return machine;
}

std::string kind_of(const Machine& machine) {
  return fmt::format("{}, {}, {} core{}{}", machine.cpu, machine.architecture, machine.cores,
                     machine.cores == 1 ? "" : "s",
                     machine.cpu_limit ? fmt::format(" limited to {:g}", *machine.cpu_limit) : "");
}

std::uint64_t available_memory_bytes() {
  double bytes = 1024 * number_in(field_of("/proc/meminfo", "MemAvailable")).value_or(0);
  for (const fs::path& group : control_groups("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"})
      bytes = std::min(bytes, number_in(field_of(group / file, "")).value_or(bytes));
  }
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace impel

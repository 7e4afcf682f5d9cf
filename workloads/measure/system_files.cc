#include "workloads/measure/system_files.h"

#include <algorithm>
#include <fstream>

namespace impel {
namespace {

std::uint64_t status_bytes(pid_t process, std::string_view name) {
  return std::stoull(field_of("/proc/" + std::to_string(process) + "/status", name).value_or("0 kB")) * 1024;
}

}  // namespace

std::optional<std::string> field_of(const std::string& file, std::string_view name) {
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(name))
      return line.substr(std::min(line.find_first_not_of(": \t", name.size()), line.size()));
  }
  return std::nullopt;
}

std::uint64_t resident_bytes(pid_t process) { return status_bytes(process, "VmRSS"); }
std::uint64_t peak_resident_bytes(pid_t process) { return status_bytes(process, "VmHWM"); }

}  // namespace impel

#include "workloads/program/sends.h"

#include <fmt/core.h>
#include <sys/sysinfo.h>

#include "workloads/base/installation.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

constexpr char kStartsLibrary[] = "libexec/impel/libimpel-starts.so";
// Each takes 2 MiB of every process's address space. Any further processors count atomically.
constexpr int kMostProcessorLanes = 256;

std::string name_in(const shared::StartedProgram& entry) {
  return {entry.name.data(), strnlen(entry.name.data(), entry.name.size())};
}

void add_gaps_of(const shared::StartedProgram& entry, std::string_view tool, std::vector<std::string>& gaps) {
  const std::string name = name_in(entry);
  const std::string program = name.empty() ? "some programs" : in_quotes(name);
  if (entry.unseen > 0) {
    gaps.push_back(
        fmt::format("{}, which ran without the {}: it is static or set-user-ID, or its environment lost "
                    "LD_PRELOAD or {}, or it may not read their files",
                    program, tool, shared::kSendsVariable));
  }
  if (entry.on_other_runtime != 0) {
    gaps.push_back(program +
                   ", which loaded libobjc2 or another runtime itself, through a DT_RPATH or a changed "
                   "LD_LIBRARY_PATH, or had too little address space for the counts");
  }
}

}  // namespace

SharedSends::SharedSends(Launch& program, std::uint64_t log_capacity)
    : processor_lanes_(log_capacity > 0 ? 0 : std::min(get_nprocs_conf(), kMostProcessorLanes)),
      log_capacity_{log_capacity} {
  file().processor_lanes = processor_lanes_;
  file().log_capacity = log_capacity_;
  file().magic = shared::kSendsMagic;
  program.variables[shared::kSendsVariable] = path_;
}

void SharedSends::watch_starts(Launch& program, const Substitution& substitution) {
  program.prepend_to_variable("LD_PRELOAD", substitution.listable(installation_prefix() / kStartsLibrary));
  // gcc's AddressSanitizer would refuse to run behind a preloaded library.
  program.prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
  ++file().program(program.command.front()).unseen;
}

std::vector<std::string> SharedSends::unseen_programs() const {
  std::vector<std::string> names;
  for (const shared::StartedProgram& entry : file().programs) {
    if (entry.unseen > 0 || entry.on_other_runtime != 0) names.push_back(name_in(entry));
  }
  return names;
}

std::vector<std::string> SharedSends::gaps(std::string_view tool,
                                           std::span<const ProcessState> still_running) const {
  std::vector<std::string> gaps;
  if (const std::uint64_t lost = file().sends_not_logged; lost > 0)
    gaps.push_back(fmt::format("{} of the sends, because the program has too many different messages", lost));
  for (const shared::StartedProgram& entry : file().programs) add_gaps_of(entry, tool, gaps);
  add_gaps_of(file().other_programs, tool, gaps);
  for (const ProcessState& process : still_running) {
    gaps.push_back(fmt::format("the rest of {} (process {}), which outlived the program",
                               in_quotes(process.name), process.id));
  }
  return gaps;
}

}  // namespace impel

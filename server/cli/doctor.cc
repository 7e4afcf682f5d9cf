#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "server/base/text.h"
#include "server/cli/commands.h"
#include "workloads/base/input_error.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/input/units.h"
#include "workloads/measure/other_load.h"
#include "workloads/measure/system_files.h"
#include "workloads/measure/timer.h"
#include "workloads/process/child.h"
#include "workloads/program/own_policy.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

struct Finding {
  std::string subject;
  std::string fact;
  std::string remedy;  // empty if nothing is wrong
};

Finding examine_rseq() {
  try {
    if (describe_runtime(RuntimeRegistry{}.default_runtime()).in_force.rcu == "rseq")
      return {"rseq", "Sends use restartable sequences, which is the fast way."};
  } catch (const InputError& error) {
    return {"runtime", fmt::format("Impel does not load: {}.", error.what()),
            "Correct that variable, or install Impel again."};
  }
  const char* chosen = std::getenv("IMPEL_RCU");
  return {"rseq", "Sends use epochs, so each one is slower than it need be.",
          chosen && *chosen
              ? "Unset IMPEL_RCU."
              : "Use Linux 5.10 and glibc 2.35 or later, without glibc.pthread.rseq=0 in GLIBC_TUNABLES, and "
                "outside any emulator or sandbox that forbids rseq or membarrier."};
}

Finding examine_timer() {
  constexpr double kLongestSendNs = 5;
  const Timer timer = Timer::calibrated();
  return {
      "timer",
      fmt::format("{} takes {:.0f} ns to read, in steps of {:.1f} ns.", kTimerName, timer.floor_ns,
                  timer.step_ns),
      timer.step_ns > kLongestSendNs
          ? "A send is shorter than that step, so compare by time per send or CPU time, and not by latency."
          : ""};
}

Finding examine_cores(const Machine& machine) {
  return {"cores", fmt::format("{} core{} of {}.", machine.cores, machine.cores == 1 ? "" : "s", machine.cpu),
          machine.cores < 2 ? "Threads cannot race on one core. For `impel stress` and scenarios with "
                              "several threads, allow two or more."
                            : ""};
}

Finding examine_cpu_limit(const Machine& machine) {
  if (!machine.cpu_limit) return {"CPU limit", "There is none."};
  return {"CPU limit",
          fmt::format("The control group may use {:g} of {} cores.", *machine.cpu_limit, machine.cores),
          *machine.cpu_limit < machine.cores
              ? "Comparisons rest to stay under it, and `impel run` shows its pauses as latency. Raise "
                "--budget, or pin cores instead, as docker run --cpuset-cpus does."
              : ""};
}

Finding examine_load() {
  constexpr double kMostBusy = 0.2;
  const OtherLoad load;
  std::this_thread::sleep_for(std::chrono::milliseconds{500});
  const std::optional<double> measured = load.share();
  if (!measured)
    return {"load", "/proc/stat does not say how busy the cores are.",
            "Make sure that nothing else runs while you measure."};
  const double share = *measured;
  return {
      "load", fmt::format("Other work took {:.0f}% of the cores over half a second.", share * 100),
      share > kMostBusy
          ? "Stop it if you can. Counts stay exact, but intervals widen, and the times of `impel run` rise."
          : ""};
}

Finding examine_memory() {
  const std::uint64_t bytes = available_memory_bytes();
  return {"memory", format_bytes(static_cast<double>(bytes)) + " are available.",
          bytes < (std::uint64_t{1} << 30)
              ? "Large workloads will be timed in smaller groups, which takes longer. Allow 1 GiB or more."
              : ""};
}

Finding examine_sampling() {
  const std::string level = field_of("/proc/sys/kernel/perf_event_paranoid", "").value_or("2");
  if (geteuid() == 0 || std::atoi(level.c_str()) <= 2)
    return {"profiling", "kernel.perf_event_paranoid lets this user sample a program."};
  return {"profiling",
          "This user may not sample a program, so `impel exec --listen` cannot show the time in dispatch.",
          "Run sysctl kernel.perf_event_paranoid=2 as root."};
}

Finding examine_c_compiler() {
  const std::optional<std::string> compiler = find_c_compiler();
  if (compiler && find_program(compiler->substr(0, compiler->find(' '))))
    return {"C compiler", fmt::format("A policy of your own is built with {}.", *compiler)};
  return {"C compiler", "There is none, so a policy of your own cannot be built.",
          "Install gcc and libc6-dev, or set CC."};
}

Finding examine_temporary_directory() {
  const std::string folder = temporary_directory();
  std::optional<std::string> obstacle = obstacle_to_libraries_in(folder);
  if (!obstacle && access(folder.c_str(), W_OK | X_OK) != 0)
    obstacle = folder + " cannot be written; set TMPDIR to another folder";
  if (!obstacle) return {"temporary", folder + " can hold recordings and compiled policies."};
  return {"temporary", "Recordings and policies of your own need a temporary folder.", *obstacle + "."};
}

Finding examine_objective_c_compiler() {
  for (const char* name : {"clang-19", "clang"}) {
    const char* script =
        R"(exec "$0" -fobjc-runtime=gnustep-2.2 -fsyntax-only -x objective-c /dev/null 2>/dev/null)";
    if (find_program(name) && output_of({{"/bin/sh", "-c", script, name}}).first == 0)
      return {"clang", fmt::format("{} can compile Objective-C for Impel.", name)};
  }
  return {"clang", "There is none, so only programs that are built already, or that gcc builds, can run.",
          "To compile with ARC and blocks, install clang-19."};
}

Finding examine_peer() {
  const RuntimeRegistry registry;
  if (std::ranges::count(registry.list(), "gcc", &Runtime::name) > 0)
    return {"peer",
            "GCC's runtime is there as --runtimes gcc. Give libobjc2 or ObjFW's by its library's path."};
  return {"peer", "GCC's runtime is missing, so --runtimes gcc has nothing to load.", "Install libobjc4."};
}

class DoctorCommand final : public Command {
 public:
  std::vector<Option> options() override { return {}; }

  // The limits that this finds do not fail the command, since Impel can still measure under each of them.
  ExitCode run() override {
    const Machine machine = describe_machine();
    const std::vector findings{examine_rseq(),
                               examine_timer(),
                               examine_cores(machine),
                               examine_cpu_limit(machine),
                               examine_load(),
                               examine_memory(),
                               examine_sampling(),
                               examine_c_compiler(),
                               examine_temporary_directory(),
                               examine_objective_c_compiler(),
                               examine_peer()};
    TextTable table{"lll"};
    for (const auto& [subject, fact, remedy] : findings) {
      table.add({remedy.empty() ? "ok" : "LIMIT", subject, fact});
      if (!remedy.empty()) table.add({"", "", remedy});
    }
    const auto limits =
        std::ranges::count_if(findings, [](const Finding& finding) { return !finding.remedy.empty(); });
    fmt::print("{}\n{}\n", table.render(),
               limits == 0 ? "Nothing here limits measuring."
                           : fmt::format("{} thing{} here will limit what you can measure.", limits,
                                         limits == 1 ? "" : "s"));
    return ExitCode::kSuccess;
  }
};

}  // namespace

std::unique_ptr<Command> make_doctor_command() { return std::make_unique<DoctorCommand>(); }

}  // namespace impel

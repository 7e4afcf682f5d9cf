#pragma once

#include <atomic>
#include <map>
#include <stop_token>

#include "workloads/compare/plan.h"
#include "workloads/compare/runner.h"
#include "workloads/program/launcher_protocol.h"
#include "workloads/program/substitution.h"

namespace impel {

// Runs a user's program. Beside what any Runner throws, it throws InputError if the program cannot be started
// or prepared, cannot run twice, or does not load a side's runtime.
class ProgramRunner final : public Runner {
 public:
  ProgramRunner(const CompareRequest& request, const ComparisonPlan& plan, std::stop_token stop);

  [[nodiscard]] bool needs_trials() const override { return true; }
  Trial try_alone(std::size_t row) override;
  std::vector<TimedRun> time_block(const std::vector<std::size_t>& rows) override;
  [[nodiscard]] unsigned most_blocks_at_once() const override;

 private:
  struct Start {
    std::size_t row;
    Launch launch;
  };
  struct Finish {
    ProgramRun run;
    std::uint64_t peak_bytes;
    bool has_unwaited;
  };

  static std::vector<unsigned> cores_for_blocks(const Machine& machine);
  // Runs the program once with its libraries logged, and sets the trial's counts and profile.
  ProgramRun run_alone(std::size_t row, Trial& trial);
  void check_trials(std::size_t row) const;
  [[nodiscard]] bool failed_alone(std::size_t row) const;
  // How many copies of the program the memory has room for.
  [[nodiscard]] std::uint64_t copies_that_fit() const;
  void time_group(const std::vector<std::size_t>& rows, std::optional<unsigned> core,
                  std::map<std::size_t, TimedRun>& runs) const;
  // Prepares a folder for each, and then runs them all at once. `settings` are common to their orders.
  [[nodiscard]] std::vector<Finish> run_together(const std::vector<Start>& starts,
                                                 launcher::Order settings) const;
  [[nodiscard]] launcher::Order limits() const;
  // Throws if the report tells of trouble. `who` starts the sentence.
  void check_report(const launcher::Report& report, const launcher::Order& limit,
                    const std::string& who) const;
  [[nodiscard]] std::string program_on(std::size_t row) const;

  const CompareRequest& request_;
  const ComparisonPlan& plan_;
  const Program& program_ = *request_.program;
  const std::stop_token stop_;
  const Machine machine_ = describe_machine();
  const std::vector<unsigned> cores_ = cores_for_blocks(machine_);
  std::atomic<std::size_t> blocks_started_ = 0;
  std::map<std::string, Substitution> runtimes_;  // by name
  std::vector<Launch> launches_;                  // by row, as is the next
  std::vector<std::vector<ProgramRun>> runs_alone_;
  std::uint64_t most_bytes_ = 1;  // of any run alone
  bool has_unwaited_ = false;     // in any run alone
  Duration longest_alone_{};
};

}  // namespace impel

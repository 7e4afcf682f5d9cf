#include "server/cli/reporting.h"
#include "workloads/base/files.h"
#include "workloads/tracking/shard.h"

namespace impel {
namespace {

// Combines the gates given to `merge` with those saved in the shards. Where both have a value, the merge's
// wins.
Gates with_those_of_shards(Gates gates, const Gates& theirs) {
  if (!gates.baseline)
    std::tie(gates.baseline_file, gates.baseline) = std::tie(theirs.baseline_file, theirs.baseline);
  if (gates.gate.empty()) gates.gate = theirs.gate;
  if (!gates.tolerance) gates.tolerance = theirs.tolerance;
  gates.fail_if_slower |= theirs.fail_if_slower;
  gates.fail_if_unsettled |= theirs.fail_if_unsettled;
  return gates;
}

class MergeCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"FILE", "", "Every shard that `impel compare --shard` wrote, in any order", &shard_files_, true}};
    all.push_back({"--show-arguments", "", kOldArgumentsHelp, &shows_arguments_});
    gates_.add_to(all, save_baseline_);
    files_.add_to(all);
    return all;
  }

  ExitCode run() override {
    const Outputs outputs{
        files_.json, files_.markdown, files_.junit, files_.html, {save_baseline_, FileKind::baseline}};
    outputs.protect(gates_.baseline_file, "baseline", save_baseline_);
    gates_.read_baseline();
    std::vector<Shard> shards;
    for (const std::string& file : shard_files_) {
      outputs.protect(file, "shard");
      shards.push_back(parse_shard(read_input(file), file));
    }
    const Gates gates = with_those_of_shards(gates_, shards.front().gates);
    gates.check_flags(shards.front().plan.blocks > 0, shards.front().plan.program);
    Comparison comparison = merge(std::move(shards));
    if (auto& program = comparison.program) {
      program->shows_arguments |= shows_arguments_;
      program = program->as_shown();
    }
    return conclude(comparison, gates, files_, save_baseline_, outputs);
  }

 private:
  std::vector<std::string> shard_files_;
  bool shows_arguments_ = false;
  Gates gates_;
  std::optional<std::string> save_baseline_;
  ReportFiles files_;
};

}  // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace impel

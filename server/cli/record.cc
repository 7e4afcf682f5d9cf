#include <fmt/core.h>

#include "server/cli/commands.h"
#include "server/cli/output.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/record/recorder.h"
#include "workloads/run/runtimes.h"
#include "workloads/trace/compact_format.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

class RecordCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"-o,--output", "FILE", "Where to write the trace", &output_, true},
        {"--max-sends", "N", "Keep only the first N sends", &max_sends_},
        {"--description", "TEXT", "A line to keep in the trace; by default the program's name",
         &description_},
        {"PROGRAM", "", "The program and its arguments, after --", &command_, true},
    };
  }

  // The program's exit code becomes ours, and everything of ours goes to standard error.
  ExitCode run() override {
    if (max_sends_ < 1 || max_sends_ > trace_limits::kSends) {
      throw InputError{fmt::format("--max-sends must be from 1 to {}", trace_limits::kSends)};
    }
    if (description_ && description_->size() > trace_limits::kNameBytes) {
      throw InputError{fmt::format("--description may have at most {} bytes", trace_limits::kNameBytes)};
    }
    const Outputs outputs{output_};
    const auto [exit_code, recording] = record_program({
        .command = command_,
        .description = description_.value_or(std::filesystem::path{command_.front()}.filename()),
        .max_sends = max_sends_,
        .library_folder = installation_prefix() / "lib/impel",
        .output_to_stderr = output_ == "-",
    });
    if (recording.trace) {
      outputs.write(output_, encode_trace(*recording.trace));
      summarise(recording);
    } else {
      fmt::print(
          stderr,
          "impel: no sends were seen in {}, so nothing was written. It must be an Objective-C program "
          "that is not set-user-ID, and that loads GCC's libobjc, libobjc2 or Impel as a shared library\n",
          in_quotes(command_.front()));
    }
    if (recording.out_of_space) {
      fmt::print(stderr, "impel: sends were lost for lack of temporary space; set TMPDIR\n");
    }
    if (exit_code != 0) return static_cast<ExitCode>(exit_code);
    if (recording.out_of_space) return ExitCode::kUnfinished;
    return recording.trace ? ExitCode::kSuccess : ExitCode::kBadInput;
  }

 private:
  void summarise(const Recording& recording) const {
    const Trace& trace = *recording.trace;
    fmt::print(stderr,
               "impel: recorded {} sends from {} process{}: {} classes, {} selectors, {} pairs of them\n",
               trace.sends.size(), recording.processes, recording.processes == 1 ? "" : "es",
               trace.classes.size(), trace.selectors.size(), trace.messages.size());
    if (recording.forwarded > 0) {
      fmt::print(stderr, "impel: left out {} forwarded, which no class implements\n", recording.forwarded);
    }
    if (recording.reached_limit)
      fmt::print(stderr, "impel: stopped recording at the limit of {}\n", max_sends_);
  }

  std::string output_;
  std::uint64_t max_sends_ = trace_limits::kSends;
  std::optional<std::string> description_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace impel

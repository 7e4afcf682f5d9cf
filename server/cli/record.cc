#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <tuple>

#include "server/base/log.h"
#include "server/cli/commands.h"
#include "server/cli/output.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/record/recorder.h"
#include "workloads/trace/compact_format.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

constexpr std::size_t kSendsThatTakeLongToSave = 1'000'000;

template <typename... Values>
void tell_user(fmt::format_string<Values...> format, Values&&... values) {
  say("impel: " + fmt::format(format, std::forward<Values>(values)...) + "\n");
}

void say_still_saving(int /*signal*/) {
  constexpr std::string_view kText = "impel: still saving the trace; Ctrl-\\ gives it up\n";
  const int interrupted_errno = errno;
  std::ignore = write(STDERR_FILENO, kText.data(), kText.size());
  errno = interrupted_errno;
}

// Keeps this process alive through SIGINT, SIGTERM and SIGHUP. It uses handlers, because the program would
// inherit SIG_IGN. A signal that was already ignored stays ignored.
void outlast_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, say_still_saving) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

class RecordCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"-o,--output", "FILE", "Where to write the trace", &output_, true},
        {"--max-sends", "N", "Keep only the first N sends", &max_sends_},
        {"--description", "TEXT", "A line to keep in the trace; by default the program's name",
         &description_},
        {"--show-arguments", "", "Add the program's arguments, which may hold a password, to that line",
         &shows_arguments_},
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
    const Outputs outputs{{output_, FileKind::trace}};
    outputs.protect_command(command_);
    outlast_signals();
    const auto [exit_code, recording, gaps, why_unseen] = record_program({
        .command = command_,
        .description = description(),
        .max_sends = max_sends_,
        .output_to_stderr = outputs.uses_standard_output(),
        .keeps_output = outputs.uses_standard_output(),
        .progress = [](std::uint64_t sends) { tell_user("saving: {} sends read", sends); },
    });
    const bool is_saved = recording.trace && save(*recording.trace, outputs);
    summarise(recording, is_saved, why_unseen);
    for (const std::string& gap : gaps) tell_user("could not record {}", gap);
    if (exit_code != 0) return static_cast<ExitCode>(exit_code);
    return recording.trace ? ExitCode::kSuccess : ExitCode::kBadInput;
  }

 private:
  [[nodiscard]] std::string description() const {
    std::string text = description_.value_or(std::filesystem::path{command_.front()}.filename());
    for (std::size_t i = 1; shows_arguments_ && i < command_.size(); ++i) text += ' ' + command_[i];
    return text.substr(0, trace_limits::kNameBytes);
  }

  [[nodiscard]] bool save(const Trace& trace, const Outputs& outputs) const {
    if (trace.sends.size() >= kSendsThatTakeLongToSave)
      tell_user("saving: compressing {} sends", trace.sends.size());
    return outputs.write(output_, encode_trace(trace), Signals::stay_callers);
  }

  void summarise(const Recording& recording, bool is_saved, const std::string& why_unseen) const {
    const auto some = [](std::uint64_t count, const char* thing, const char* plural_ending = "s") {
      return fmt::format("{} {}{}", count, thing, count == 1 ? "" : plural_ending);
    };
    if (const auto& trace = recording.trace; trace && is_saved) {
      tell_user("recorded {} from {}: {}, {}, {} of them", some(trace->sends.size(), "send"),
                some(recording.processes, "process", "es"), some(trace->classes.size(), "class", "es"),
                some(trace->selectors.size(), "selector"), some(trace->messages.size(), "pair"));
    } else if (!trace) {
      tell_user("could not record {}: no sends were seen, so nothing was written. {}",
                in_quotes(command_.front()), why_unseen);
    }
    if (recording.forwarded > 0)
      tell_user("left out {} forwarded, which no class implements", recording.forwarded);
    if (recording.reached_limit) tell_user("stopped recording at the limit of {}", max_sends_);
  }

  std::string output_;
  std::uint64_t max_sends_ = trace_limits::kSends;
  std::optional<std::string> description_;
  bool shows_arguments_ = false;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_record_command() { return std::make_unique<RecordCommand>(); }

}  // namespace impel

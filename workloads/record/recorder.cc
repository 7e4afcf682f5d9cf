#include "workloads/record/recorder.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "workloads/base/installation.h"
#include "workloads/input/spelling.h"
#include "workloads/process/stand_in.h"
#include "workloads/program/substitution.h"
#include "workloads/record/spool_folder.h"

namespace impel {
namespace {

constexpr char kPreloadLibrary[] = "lib/impel/record/libimpel-record.so";
// Long enough for processes that are ending with the program, as after Ctrl-C.
constexpr std::chrono::seconds kPatienceWithOrphans{2};

// Puts this thread's blocked signals back as they were.
class SavedSignalMask {
 public:
  SavedSignalMask() { pthread_sigmask(SIG_BLOCK, nullptr, &before_); }
  SavedSignalMask(const SavedSignalMask&) = delete;
  SavedSignalMask& operator=(const SavedSignalMask&) = delete;
  ~SavedSignalMask() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  void restore_but_block(int signal) const {
    sigset_t mask = before_;
    sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  }

 private:
  sigset_t before_;
};

}  // namespace

RecordOutcome record_program(const RecordRequest& request) {
  const SavedSignalMask signals;
  const Substitution substitution{Substitution::Programs::not_built_for_gcc};
  const SpoolFolder spools{request.max_sends};
  Launch program{.command = request.command};
  substitution.load_in(program);
  program.prepend_to_variable("LD_PRELOAD", substitution.listable(installation_prefix() / kPreloadLibrary));
  program.variables[spool::kFolderVariable] = spools.path();
  if (request.output_to_stderr) program.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  ++spools.ledger().program(request.command.front()).unrecorded;

  const auto [status, still_running] = run_as_parent({.program = program,
                                                      .keeps_output = request.keeps_output,
                                                      .patience_with_orphans = kPatienceWithOrphans});
  signals.restore_but_block(SIGQUIT);  // that one must wait until the folder is removed
  Recording recording = read_spools(spools, request.max_sends, request.description, request.progress);
  for (const ProcessState& process : still_running) {
    recording.gaps.push_back(fmt::format("the rest of {} (process {}), which outlived the program",
                                         in_quotes(process.name), process.id));
  }
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), std::move(recording),
          substitution.why_not_loaded(program)};
}

}  // namespace impel

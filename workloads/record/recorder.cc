#include "workloads/record/recorder.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "workloads/process/stand_in.h"
#include "workloads/program/sends.h"

namespace impel {
namespace {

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
  const Substitution substitution;
  Launch program{.command = request.command};
  substitution.load_in(program);
  SharedSends sends{program, request.max_sends};
  sends.watch_starts(program, substitution);
  if (request.output_to_stderr) program.descriptors[STDOUT_FILENO] = STDERR_FILENO;

  const auto [status, still_running] = run_as_parent({.program = program,
                                                      .prepare = [&](pid_t) { sends.publish(); },
                                                      .keeps_output = request.keeps_output,
                                                      .patience_with_orphans = kPatienceWithOrphans});
  signals.restore_but_block(SIGQUIT);  // that one must wait until the temporary folder is removed
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          read_log(sends.reader(), request.max_sends, request.description, request.progress),
          sends.gaps("recorder", still_running), substitution.why_not_loaded(program)};
}

}  // namespace impel

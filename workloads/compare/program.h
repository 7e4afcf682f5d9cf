// A user's program as the thing that a comparison runs. docs/programs.md describes it.
#pragma once

#include <boost/describe/class.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace impel {

// In the command and in `prepare`, this stands for a folder that is new for each run.
inline constexpr char kFolderMark[] = "{dir}";
// With `builds`, this stands for the side's own.
inline constexpr char kBuildMark[] = "{build}";

struct Program {
  std::vector<std::string> command;
  std::optional<std::string> prepare;     // for the shell, before each run
  bool in_turn = false;                   // otherwise the sides run at once, on one core
  std::optional<unsigned> expected_exit;  // instead of 0
  bool allows_different_output = false;
  bool shows_arguments = false;
  std::vector<std::string> builds;

  // A copy that is safe to put in a report or a saved file. The arguments and `prepare` may contain
  // passwords.
  [[nodiscard]] Program as_shown() const;
  // With one build's value in place of each mark. Without a build, it is unchanged.
  [[nodiscard]] Program of_build(const std::optional<std::string>& build) const;
  // of_build() for each build, or just this program if there are no builds.
  [[nodiscard]] std::vector<Program> each_build() const;
  // Every part of the arguments and of `prepare` that could be a file's name.
  [[nodiscard]] std::vector<std::string> words() const;
};
BOOST_DESCRIBE_STRUCT(Program, (),
                      (command, prepare, in_turn, expected_exit, allows_different_output, shows_arguments,
                       builds))

// How one run of it went.
struct ProgramRun {
  int status = 0;  // from waitpid()
  std::string
      last_words;  // unless it succeeded; they may repeat a password, so are saved only with the arguments
  std::uint64_t output_digest = 0;
  std::uint64_t errors_digest = 0;
  double cpu_seconds = 0;
  double wall_seconds = 0;
  std::optional<double> runnable_threads;   // on average
  std::string left_running;                 // the name of a daemon that had to be ended
  std::vector<std::string> other_runtimes;  // that it loaded as well
  std::vector<std::string> uncounted;       // programs that it started, in which sends could not be counted
};
BOOST_DESCRIBE_STRUCT(ProgramRun, (),
                      (status, last_words, output_digest, errors_digest, cpu_seconds, wall_seconds,
                       runnable_threads, left_running, other_runtimes, uncounted))

}  // namespace impel

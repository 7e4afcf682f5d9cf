// What `impel exec` and `impel profile` have in common: their flags, putting Impel under the program, and
// serving what it counts.
#pragma once

#include "server/cli/options.h"
#include "server/cli/reporting.h"
#include "workloads/process/stand_in.h"
#include "workloads/program/program_watch.h"

namespace impel {

// Members throw InputError.
class WatchedProgram {
 public:
  void add_to(std::vector<Option>& options);

  // For the command's Outputs.
  [[nodiscard]] std::span<const std::string> policy() const { return {&choices_.policy, 1}; }
  [[nodiscard]] bool listens() const { return listen_.has_value(); }

  // Checks the flags, and puts Impel under the program. Call it before any of those below.
  void prepare(const Outputs& outputs);
  // For a program that is neither served nor reported on. Gives its wait status, if this process is its
  // parent.
  [[nodiscard]] std::optional<int> run_unwatched();

  enum class Purpose { only_serving, counts, profile };
  struct Ending {
    std::optional<int> status;  // absent only if the purpose was serving
    ProgramReport report;
    std::optional<Profile> profile;
  };
  [[nodiscard]] Ending watch_to_end(Purpose purpose, const Outputs& outputs);

 private:
  void say_not_loaded(const char* consequence) const;

  std::optional<std::string> listen_, token_file_;
  bool shows_arguments_ = false;
  RuntimeOptions choices_, in_force_;
  OriginOptions origin_;
  Launch program_{.is_users_program = true};
  Runtime impel_;  // keeps a compiled policy's file
  std::optional<Substitution> substitution_;
};

}  // namespace impel

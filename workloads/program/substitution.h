// Putting a runtime under a user's program and its children, and finding out whether they ran on it. `exec`,
// `profile`, `record` and `compare` all do it here.
#pragma once

#include <filesystem>
#include <set>

#include "workloads/base/shared_file.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/model/run_request.h"
#include "workloads/process/child.h"
#include "workloads/program/audit/audit.h"

namespace impel {

// A folder that holds one runtime under every library name that a compatible program may ask for.
class Substitution {
 public:
  // The installed Impel, from its own folder, which is still there for a child that outlives this process.
  Substitution();
  // For a side of a comparison. Every runtime is reached through links, so that none has an advantage in
  // starting. Throws InputError for a library on which no program can run.
  explicit Substitution(const Runtime& runtime);

  // It starts a process, so prepare a Launch once and copy it for each run.
  void load_in(Launch& program) const;
  // A name for another library of ours that can stand in a list such as LD_PRELOAD.
  [[nodiscard]] std::filesystem::path listable(const std::filesystem::path& library) const;

  // Whether this runtime is among `loaded`, which comes from a LibraryLog. For Impel, the number of processes
  // in SharedCounts gives the same answer more cheaply.
  [[nodiscard]] bool is_among(const std::set<std::filesystem::path>& loaded) const;
  // The Objective-C runtimes among them that are not this one.
  [[nodiscard]] std::vector<std::string> others_among(const std::set<std::filesystem::path>& loaded) const;
  // A sentence for when no process of the program has loaded the runtime: the cause if that is known, or else
  // what a program must be and do.
  [[nodiscard]] std::string why_not_loaded(const Launch& program) const;

 private:
  void link_in_own_folder(bool is_only_for_gcc);

  std::optional<TemporaryFolder> links_;
  std::filesystem::path folder_;
  std::filesystem::path library_, for_gcc_;  // the second serves programs built for GCC's runtime
};

// Gives `program` the variables for those of `options` that are not empty.
void set_runtime_options(Launch& program, const Runtime& runtime, const RuntimeOptions& options);

// The libraries that the processes of one run have loaded. Keeping it costs them time and memory.
class LibraryLog {
 public:
  LibraryLog(Launch& program, const Substitution& substitution);

  [[nodiscard]] std::set<std::filesystem::path> read() const;  // with links resolved

 private:
  TemporaryFolder folder_{TemporaryFolder::Use::sockets};
  SharedFile<audit::Log> log_;
};

}  // namespace impel

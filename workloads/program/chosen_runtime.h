// Making a user's program load any runtime, and finding out whether it did.
#pragma once

#include <filesystem>
#include <set>

#include "workloads/model/run_request.h"
#include "workloads/process/child.h"
#include "workloads/program/scratch_folder.h"

namespace impel {

// The libraries that the processes of one run have loaded. Keeping it costs them time and memory.
class LibraryLog {
 public:
  LibraryLog();

  void collect_from(Launch& program) const;
  [[nodiscard]] std::set<std::filesystem::path> read() const;  // with links resolved

 private:
  ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "libraries";
};

// A folder of links to one runtime, under each name by which a program that can run on it may ask for it.
// Every runtime is reached in this same way, so that none has an advantage in starting.
class ChosenRuntime {
 public:
  // Throws InputError for a library on which no program can run.
  explicit ChosenRuntime(const Runtime& runtime);

  // It starts a process, so prepare a Launch once and copy it for each run.
  void load_in(Launch& program) const;

  [[nodiscard]] bool is_among(const std::set<std::filesystem::path>& loaded) const;
  // The Objective-C runtimes among them that are not this one.
  [[nodiscard]] std::vector<std::string> others_among(const std::set<std::filesystem::path>& loaded) const;
  // Completes "it must be a program that is".
  [[nodiscard]] const char* suitable_programs() const { return suitable_programs_; }

 private:
  ScratchFolder links_;
  std::filesystem::path library_, drop_in_;  // the second is Impel's stand-in for GCC's runtime
  const char* suitable_programs_ = "";
};

}  // namespace impel

// Every temporary folder of the impel program is one of these. Its owner holds a lock on it, by which a later
// impel program can tell it from one that was left behind.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "workloads/base/descriptor.h"

namespace impel {

// A new, empty folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  // Except with `own`, a process that has changed its user can still reach a file in the folder if it knows
  // the name.
  enum class Use {
    own,        // in TMPDIR, or in /tmp if that path is not plain
    data,       // in TMPDIR
    libraries,  // as `own`, but root's is in /tmp if other users cannot pass through TMPDIR
    sockets,    // in /dev/shm, or else as `libraries`
  };

  // These throw InputError, which names the cause.
  explicit TemporaryFolder(Use use = Use::own);
  // For other machines to use, so no later impel program removes it. Its name starts with `prefix`.
  TemporaryFolder(const std::filesystem::path& parent, const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  void keep() { ending_ = Ending::kept; }
  // If a process still refers to the folder at the end, it is left for remove_abandoned_folders().
  void keep_while_used() { ending_ = Ending::kept_while_used; }

 private:
  enum class Ending { removed, kept_while_used, kept };

  void make_in(const std::filesystem::path& parent, const std::string& prefix, bool is_private);

  std::filesystem::path path_;
  Descriptor lock_;
  Ending ending_ = Ending::removed;
};

// Removes this user's temporary folders that no impel program owns any more, unless a process still refers to
// one in its arguments, its environment, its mapped files or its current folder.
void remove_abandoned_folders();

// TMPDIR, or else /tmp.
[[nodiscard]] std::filesystem::path temporary_directory();

// Whether the path needs no quotes in a shell, and can stand in a list such as LD_PRELOAD.
[[nodiscard]] bool is_plain_path(const std::filesystem::path& path);

// If a library cannot be written to this temporary folder and loaded from it, returns the reason and the
// remedy.
[[nodiscard]] std::optional<std::string> obstacle_to_libraries_in(const std::filesystem::path& folder);

// For a file that any user may open, in a folder that only we can list.
[[nodiscard]] std::string unguessable_name();

}  // namespace impel

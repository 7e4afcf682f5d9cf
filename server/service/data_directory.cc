#include "server/service/data_directory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

struct FolderInUse : InputError {
  using InputError::InputError;
};

// As the XDG Base Directory Specification has it, a relative path in a variable does not count.
fs::path state_folder() {
  const auto is_absolute = [](const char* path) { return path != nullptr && *path == '/'; };
  if (const char* chosen = std::getenv("XDG_STATE_HOME"); is_absolute(chosen)) return chosen;
  const char* home = std::getenv("HOME");
  if (const passwd* user = is_absolute(home) ? nullptr : getpwuid(geteuid())) home = user->pw_dir;
  if (!is_absolute(home))
    throw InputError{"this user has no home folder to keep results in; give --data-dir"};
  return fs::path{home} / ".local/state";
}

void prepare(const fs::path& folder) {
  fs::create_directory(folder);
  checked(access(folder.c_str(), W_OK), "access");
  for (const auto& entry : fs::directory_iterator{folder}) {
    if (entry.path().extension() == kPartialSuffix) fs::remove(entry);
  }
}

}  // namespace

DataDirectory::DataDirectory(fs::path path) : path_{std::move(path)} {
  try {
    fs::create_directories(path_);
    lock_ = Descriptor::open(path_, O_RDONLY | O_DIRECTORY);
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw FolderInUse(
          fmt::format("another server is using {}; choose another --data-dir or --listen", path_.native()));
    }
    prepare(runs());
    prepare(traces());
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot keep data in {}: {}; choose a folder with --data-dir",
                                 path_.native(), error.code().message()));
  }
}

DataDirectory DataDirectory::of_address(const std::string& host, unsigned port) {
  const fs::path ours = state_folder() / "impel";
  // Uploads and results are for those who have the token, so other users may not look in.
  std::error_code reported_below;
  fs::create_directories(ours.parent_path(), reported_below);
  mkdir(ours.c_str(), 0700);
  std::string name = fmt::format("{}-{}", folded(host), port);
  std::ranges::replace(name, '/', '_');
  for (unsigned copy = 1;; ++copy) {
    try {
      return DataDirectory{ours / (copy == 1 ? name : fmt::format("{}-{}", name, copy))};
    } catch (const FolderInUse&) {
      if (port != 0) throw;
    }
  }
}

}  // namespace impel

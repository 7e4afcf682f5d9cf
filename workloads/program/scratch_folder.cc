#include "workloads/program/scratch_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

fs::path plain_temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen == nullptr || *chosen == '\0') return "/tmp";
  const fs::path folder = fs::absolute(chosen);
  const bool is_plain = std::ranges::all_of(folder.native(), [](unsigned char letter) {
    return std::isalnum(letter) || std::strchr("/._-+", letter) || letter > 127;
  });
  return is_plain ? folder : "/tmp";
}

// An archive may unpack to folders that cannot be written, and so cannot be emptied.
void make_folders_writable(const fs::path& top) {
  std::error_code ignored;
  fs::permissions(top, fs::perms::owner_all, ignored);
  for (fs::recursive_directory_iterator entry{top, ignored}; entry != end(entry); entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored)))
      fs::permissions(*entry, fs::perms::owner_all, ignored);
  }
}

}  // namespace

ScratchFolder::ScratchFolder() {
  const fs::path parent = plain_temporary_folder();
  std::string path = parent / "impel-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) {
    throw InputError{fmt::format("cannot make a folder in {}: {}; set TMPDIR", in_quotes(parent.native()),
                                 std::strerror(errno))};
  }
  path_ = path;
}

ScratchFolder::~ScratchFolder() {
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) return;
  make_folders_writable(path_);
  fs::remove_all(path_, error);
}

}  // namespace impel

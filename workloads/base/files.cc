#include "workloads/base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "workloads/base/descriptor.h"
#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

void replace_by_renaming(const fs::path& path, std::string_view bytes,
                         const std::optional<struct stat>& old) {
  const fs::path folder = fs::absolute(path).parent_path();
  // The temporary name uses a hash, since the file's own name may be too long to take a suffix. Other
  // machines may be writing in this folder too.
  const fs::path partial =
      folder / fmt::format("impel-{:x}-{}{}", hash_value(path.filename()), gettid(), kPartialSuffix);
  try {
    const auto file = Descriptor::open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, old ? 0600 : 0666);
    if (old) {
      checked(fchown(file.get(), old->st_uid, old->st_gid), "fchown");
      checked(fchmod(file.get(), old->st_mode & ALLPERMS), "fchmod");
    }
    file.write(bytes);
    checked(fsync(file.get()), "fsync");
    fs::rename(partial, path);
  } catch (const std::system_error&) {
    unlink(partial.c_str());
    throw;
  }
  // The new name lasts through a power cut only once its folder is on disk too.
  if (access(folder.c_str(), R_OK) == 0) fsync(Descriptor::open(folder, O_RDONLY | O_DIRECTORY).get());
}

void overwrite(const fs::path& path, std::string_view bytes, off_t old_size) {
  const auto file = Descriptor::open(path, O_WRONLY);
  const off_t size = std::ssize(bytes), common = std::min(size, old_size);
  // The part beyond the old end is written first. If the disk is full, truncating restores the old contents.
  try {
    lseek(file.get(), common, SEEK_SET);
    file.write(bytes.substr(common));
  } catch (const std::system_error&) {
    checked(ftruncate(file.get(), old_size), "ftruncate");
    throw;
  }
  lseek(file.get(), 0, SEEK_SET);
  file.write(bytes.substr(0, common));
  checked(ftruncate(file.get(), size), "ftruncate");
  checked(fsync(file.get()), "fsync");
}

}  // namespace

void replace_file(const fs::path& path, std::string_view bytes) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return replace_by_renaming(path, bytes, std::nullopt);
  try {
    if (old.st_nlink == 1) return replace_by_renaming(path, bytes, old);
  } catch (const std::system_error& error) {
    // These errors mean that another user owns the folder or the file, or that the file is a mount point, as
    // in a container.
    constexpr int kCannotBeReplaced[] = {EACCES, EPERM, EINVAL, EROFS, EBUSY};
    if (std::ranges::count(kCannotBeReplaced, error.code().value()) == 0) throw;
  }
  overwrite(path, bytes, old.st_size);
}

std::string read_whole_file(const fs::path& path) {
  const auto file = Descriptor::open(path, O_RDONLY);
  std::string bytes;
  char block[1 << 14];
  while (auto size = checked(TEMP_FAILURE_RETRY(read(file.get(), block, sizeof block)), "read")) {
    bytes.append(block, size);
  }
  return bytes;
}

std::string read_input(const fs::path& path) try {
  return read_whole_file(path);
} catch (const std::system_error& error) {
  throw InputError{"cannot read " + path.native() + ": " + error.code().message()};
}

bool is_open_to_all(const fs::path& path, fs::perms rights) {
  std::error_code error;
  for (fs::path part = fs::canonical(path, error); part.has_relative_path(); part = part.parent_path()) {
    if ((fs::status(part, error).permissions() & rights) != rights) return false;
    rights = fs::perms::others_exec;
  }
  return !error;
}

}  // namespace impel

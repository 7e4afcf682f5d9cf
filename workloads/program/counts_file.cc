#include "workloads/program/counts_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <random>
#include <system_error>
#include <utility>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "impel-counts-";

void require(bool succeeded) {
  if (!succeeded) throw std::system_error{errno, std::generic_category()};
}

int open_folder(const fs::path& path) {
  return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// An impel program that is killed leaves its folder, and that holds memory.
void remove_abandoned_folders(const fs::path& parent) {
  constexpr std::time_t kSecondsToTakeTheLock = 60;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{parent, ignored}) {
    if (!entry.path().filename().native().starts_with(kFolderPrefix)) continue;
    const int folder = open_folder(entry);
    if (folder < 0) continue;
    if (struct stat status{}; fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                              status.st_mtime + kSecondsToTakeTheLock < std::time(nullptr) &&
                              flock(folder, LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(entry, ignored);
    }
    close(folder);
  }
}

}  // namespace

CountsFile::CountsFile(shared::Detail detail) {
  // Memory is the better place: on a disk, each write-back makes the program's next count a page fault.
  const char* temporary = std::getenv("TMPDIR");
  std::string reason;
  for (const char* parent : {"/dev/shm", temporary != nullptr && *temporary != '\0' ? temporary : "/tmp"}) {
    try {
      make_in(fs::absolute(parent));
      content_->detail = detail;
      content_->magic = shared::kMagic;
      return;
    } catch (const std::system_error& error) {
      reason = fmt::format("{}: {}", parent, error.code().message());
      remove();
    }
  }
  throw InputError{fmt::format("cannot make a file for the counts in /dev/shm or in {}; set TMPDIR", reason)};
}

void CountsFile::make_in(const fs::path& parent) {
  remove_abandoned_folders(parent);
  std::string folder = parent / fmt::format("{}XXXXXX", kFolderPrefix);
  require(mkdtemp(folder.data()) != nullptr);
  folder_ = folder;
  folder_lock_ = open_folder(folder_);
  require(flock(folder_lock_, LOCK_EX) == 0);

  std::random_device random;
  path_ = folder_ / fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  require(descriptor_ >= 0);
  // If standard error is closed, our messages must not land in this file.
  close(std::exchange(descriptor_, fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  require(descriptor_ >= 0);
  // With all its space taken now, a full file system cannot end the program with SIGBUS later.
  errno = posix_fallocate(descriptor_, 0, sizeof(shared::File));
  require(errno == 0);
  void* memory = mmap(nullptr, sizeof(shared::File), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  require(memory != MAP_FAILED);
  content_ = static_cast<shared::File*>(memory);
  require(fchmod(descriptor_, 0666) == 0 && fchmod(folder_lock_, 0711) == 0);
}

void CountsFile::remove() {
  if (content_ != nullptr) munmap(std::exchange(content_, nullptr), sizeof(shared::File));
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(std::exchange(folder_, {}), ignored);
  if (folder_lock_ >= 0) close(std::exchange(folder_lock_, -1));
}

bool CountsFile::has_owner(std::size_t seat) const {
  struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(seat), .l_len = 1};
  return fcntl(descriptor_, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

}  // namespace impel

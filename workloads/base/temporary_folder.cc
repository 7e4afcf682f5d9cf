#include "workloads/base/temporary_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "workloads/base/files.h"
#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;
using Use = TemporaryFolder::Use;

constexpr char kMemoryDirectory[] = "/dev/shm";
constexpr char kUsualDirectory[] = "/tmp";

// Machines may share a TMPDIR, and neither sees the other's locks or processes.
std::string prefix_of_this_machine() {
  utsname machine{};
  uname(&machine);
  return fmt::format("impel-{:08x}-", std::hash<std::string_view>{}(machine.nodename) & 0xffff'ffff);
}

fs::path parent_for(Use use) {
  if (use == Use::sockets && access(kMemoryDirectory, W_OK | X_OK) == 0) return kMemoryDirectory;
  fs::path chosen = temporary_directory();
  if (use == Use::data) return chosen;
  const bool shuts_out_children = use != Use::own && geteuid() == 0 && access(chosen.c_str(), W_OK) == 0 &&
                                  !is_open_to_all(chosen, fs::perms::others_exec) &&
                                  access(kUsualDirectory, W_OK) == 0;
  return is_plain_path(chosen) && !shuts_out_children ? chosen : kUsualDirectory;
}

bool has_room_for(const fs::path& folder, std::uint64_t bytes) {
  struct statvfs system{};
  return statvfs(folder.c_str(), &system) != 0 || system.f_blocks == 0 ||
         (geteuid() == 0 ? system.f_bfree : system.f_bavail) * system.f_frsize >= bytes;
}

// An archive may unpack to folders that cannot be written, and so cannot be emptied.
void remove_folder(const fs::path& top) {
  std::error_code error;
  fs::remove_all(top, error);
  if (!error) return;
  fs::permissions(top, fs::perms::owner_all, error);
  for (fs::recursive_directory_iterator entry{top, error}; entry != end(entry); entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) fs::permissions(*entry, fs::perms::owner_all, error);
  }
  fs::remove_all(top, error);
}

// Empty if the process has gone, or is another user's.
std::string text_of(const fs::path& file) {
  return (std::ostringstream{} << std::ifstream{file}.rdbuf()).str();
}

bool refers_to(const fs::path& process, const std::string& name) {
  constexpr int kMillisecondsForAnExec = 200;
  std::error_code error;
  for (int waited = 0; waited < kMillisecondsForAnExec; ++waited) {
    if (fs::read_symlink(process / "exe", error).empty()) return false;
    // In the middle of an exec a process shows no arguments, and then for a moment no environment.
    const std::string arguments = text_of(process / "cmdline"), variables = text_of(process / "environ");
    if (!arguments.empty() && (!variables.empty() || waited > 0)) {
      return (arguments + variables + text_of(process / "maps") +
              fs::read_symlink(process / "cwd", error).native())
                 .find(name) != std::string::npos;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return false;
}

bool is_used(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator process{"/proc", error}; process != end(process); process.increment(error)) {
    const int id = std::atoi(process->path().filename().c_str());
    if (id != 0 && id != getpid() && refers_to(*process, folder.filename())) return true;
  }
  return false;
}

void remove_if_abandoned(const fs::path& folder) try {
  const auto lock = Descriptor::open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (struct stat status{}; fstat(lock.get(), &status) == 0 && status.st_uid == geteuid() &&
                            flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && !is_used(folder))
    remove_folder(folder);
} catch (const std::system_error&) {
  return;  // it is another user's, or has just gone
}

}  // namespace

TemporaryFolder::TemporaryFolder(Use use) {
  const fs::path parent = parent_for(use);
  try {
    // A full disk is reported here. Otherwise the program's first write would fail, and look like its own
    // fault.
    if (use != Use::sockets && !has_room_for(parent, 1))
      throw std::system_error{ENOSPC, std::generic_category()};
    make_in(parent, prefix_of_this_machine(), use == Use::own);
  } catch (const std::system_error& error) {
    throw InputError{fmt::format("cannot make a temporary folder in {}: {}; set TMPDIR to another folder",
                                 parent.native(), error.code().message())};
  }
}

TemporaryFolder::TemporaryFolder(const fs::path& parent, const std::string& prefix) {
  try {
    make_in(parent, prefix, true);
  } catch (const std::system_error& error) {
    throw InputError{
        fmt::format("cannot make a folder in {}: {}", fs::absolute(parent).native(), error.code().message())};
  }
}

// Until the lock is held, another impel program may take the new folder for an abandoned one, and remove it.
void TemporaryFolder::make_in(const fs::path& parent, const std::string& prefix, bool is_private) {
  do {
    std::string path = parent / (prefix + "XXXXXX");
    checked(mkdtemp(path.data()) != nullptr ? 0 : -1, "mkdtemp");
    path_ = path;
    const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT) continue;
    lock_ = {folder, "open"};
    TEMP_FAILURE_RETRY(flock(lock_.get(), LOCK_EX));
  } while (!fs::exists(path_));
  if (!is_private) fchmod(lock_.get(), 0711);
}

TemporaryFolder::~TemporaryFolder() {
  if (ending_ == Ending::removed || (ending_ == Ending::kept_while_used && !is_used(path_)))
    remove_folder(path_);
}

void remove_abandoned_folders() {
  const std::string prefix = prefix_of_this_machine();
  for (const fs::path& parent :
       std::set<fs::path>{kMemoryDirectory, kUsualDirectory, temporary_directory()}) {
    std::error_code error;
    for (fs::directory_iterator entry{parent, error}; entry != end(entry); entry.increment(error)) {
      if (entry->path().filename().native().starts_with(prefix)) remove_if_abandoned(*entry);
    }
  }
}

fs::path temporary_directory() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code no_current_folder;
  const fs::path folder = fs::absolute(chosen != nullptr ? chosen : "", no_current_folder);
  return folder.empty() ? kUsualDirectory : folder;
}

bool is_plain_path(const fs::path& path) {
  return std::ranges::all_of(path.native(), [](unsigned char letter) {
    return std::isalnum(letter) || std::strchr("/._-+", letter) || letter > 127;
  });
}

std::optional<std::string> obstacle_to_libraries_in(const fs::path& folder) {
  constexpr std::uint64_t kRoomToCompile = 256 << 10;
  struct statvfs system{};
  const char* obstacle = statvfs(folder.c_str(), &system) != 0   ? "cannot be reached"
                         : (system.f_flag & ST_NOEXEC) != 0      ? "is mounted noexec"
                         : !has_room_for(folder, kRoomToCompile) ? "is full"
                                                                 : nullptr;
  if (obstacle == nullptr) return std::nullopt;
  return fmt::format("{} {}; set TMPDIR to another folder", folder.native(), obstacle);
}

std::string unguessable_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace impel

#include "workloads/record/spool_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <string>
#include <system_error>

#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

fs::path make_temporary_folder() {
  std::string path = fs::absolute(fs::temp_directory_path() / "impel-record-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) throw std::system_error{errno, std::generic_category()};
  return path;
}

std::string unguessable_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

spool::Ledger* make_ledger(const fs::path& path) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) throw std::system_error{errno, std::generic_category()};
  void* memory = MAP_FAILED;
  int error = posix_fallocate(file, 0, sizeof(spool::Ledger));
  if (error == 0) {
    memory = mmap(nullptr, sizeof(spool::Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    error = errno;
  }
  close(file);
  if (memory == MAP_FAILED) throw std::system_error{error, std::generic_category()};
  return static_cast<spool::Ledger*>(memory);
}

}  // namespace

// A process that becomes another user, as servers do, must still be able to make files. So the folder is open
// to anyone who knows its name, and lies inside one that nobody else can list.
SpoolFolder::SpoolFolder(std::uint64_t max_sends) try
    : outer_{make_temporary_folder()}, removal_{&outer_}, path_{outer_ / unguessable_name()} {
  fs::create_directory(path_);
  ledger_.reset(make_ledger(path_ / spool::kLedgerName));
  ledger_->limit = max_sends;
  fs::permissions(path_ / spool::kLedgerName, fs::perms{0666});
  fs::permissions(path_, fs::perms{01733});
  fs::permissions(outer_, fs::perms{0711});
} catch (const std::system_error& error) {
  throw InputError{fmt::format("cannot make a temporary folder: {}; set TMPDIR", error.code().message())};
}

void SpoolFolder::Remove::operator()(const fs::path* folder) const {
  std::error_code ignored;
  fs::remove_all(*folder, ignored);
}

void SpoolFolder::Unmap::operator()(spool::Ledger* ledger) const { munmap(ledger, sizeof *ledger); }

}  // namespace impel

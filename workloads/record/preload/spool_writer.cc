#include "workloads/record/preload/spool_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <chrono>

#include "workloads/record/preload/ledger.h"

namespace impel {
namespace {

constexpr std::size_t kFewestWords = 1 << 14;
constexpr std::size_t kMostWords = 1 << 22;
constexpr std::size_t kLongestPause = 1 << 16;  // sends between attempts to make a file

// Named so that the files sort in the order in which their processes began to send.
std::string name_for_process() {
  const auto now = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  return spool_folder() + '/' + std::string(20 - now.size(), '0') + now + '-' + std::to_string(getpid());
}

}  // namespace

bool SpoolWriter::append(std::span<const std::uint32_t> record) {
  if (used_ + record.size() > mapped_.size() && !make_room(record.size())) return false;
  std::ranges::copy(record.subspan(1), mapped_.subspan(used_ + 1).begin());
  std::atomic_ref{mapped_[used_]}.store(record.front(), std::memory_order_release);
  used_ += record.size();
  return true;
}

// The cause of a failure may pass, so it is tried again, less and less often.
bool SpoolWriter::make_room(std::size_t words) {
  ++refusals_;
  if (!std::has_single_bit(refusals_) && refusals_ % kLongestPause != 0) return false;
  if (const int error = map_next_file(words); error != 0) {
    ledger()->unwritten_error = error;
    return false;
  }
  refusals_ = 0;
  return true;
}

// Returns an errno, or 0.
int SpoolWriter::map_next_file(std::size_t words) {
  // A larger file would end the program with SIGXFSZ.
  rlimit largest{};
  getrlimit(RLIMIT_FSIZE, &largest);
  const std::size_t wanted = std::max(words, std::clamp(2 * mapped_.size(), kFewestWords, kMostWords));
  const std::size_t size = std::min<std::size_t>(wanted, largest.rlim_cur / sizeof(std::uint32_t));
  if (size < words) return EFBIG;

  if (process_.empty()) process_ = name_for_process();
  const std::string path = process_ + '.' + std::to_string(files_);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0600);
  if (file < 0) return errno;
  fchmod(file, 0644);  // `impel record` must read it, whatever this process's user and umask
  const std::size_t bytes = size * sizeof(std::uint32_t);
  void* memory = MAP_FAILED;
  // Allocated now, or a full disk would end the program with SIGBUS.
  int error = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  if (error == 0) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    error = errno;
  }
  close(file);
  if (memory == MAP_FAILED) {
    unlink(path.c_str());
    return error;
  }

  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size_bytes());
  mapped_ = {static_cast<std::uint32_t*>(memory), size};
  used_ = 0;
  ++files_;
  ++ledger()->files;
  return 0;
}

}  // namespace impel

#include "workloads/record/preload/spool_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "workloads/record/spool.h"

namespace impel {

void SpoolWriter::append(std::span<const std::uint32_t> record) {
  if (failed_) return;
  // One word stays free for kFailed.
  if (const auto needed = used_ + record.size() + 1; needed > mapped_.size() && !grow(needed)) {
    failed_ = true;
    if (!mapped_.empty()) mapped_[used_] = spool::kFailed;
    return;
  }
  std::ranges::copy(record.subspan(1), mapped_.subspan(used_ + 1).begin());
  std::atomic_ref{mapped_[used_]}.store(record.front(), std::memory_order_release);
  used_ += record.size();
}

bool SpoolWriter::grow(std::size_t words) {
  const bool first = path_.empty();
  if (first) {
    // Named so that the files sort in the order in which their processes began to send.
    const auto now = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
    path_ = folder_ + '/' + std::string(20 - now.size(), '0') + now + '-' + std::to_string(getpid());
  }
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC | (first ? O_CREAT | O_EXCL : 0), 0600);
  if (file < 0) return false;

  const std::size_t size = words + std::clamp<std::size_t>(words, 1 << 14, 1 << 22);
  const std::size_t bytes = size * sizeof(std::uint32_t);
  // Allocated now, or a full disk would end the program with SIGBUS.
  void* memory = posix_fallocate(file, 0, static_cast<off_t>(bytes)) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return false;
  if (!first) munmap(mapped_.data(), mapped_.size_bytes());
  mapped_ = {static_cast<std::uint32_t*>(memory), size};
  return true;
}

}  // namespace impel

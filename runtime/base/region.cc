#include "base/region.h"

#include <sys/mman.h>

#include "abi/gcc_library.h"
#include "base/fatal.h"
#include "base/sanitizer.h"

namespace impel {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

size_t to_huge_page(size_t value) { return (value + kHugePage - 1) & ~(kHugePage - 1); }

}  // namespace

void Region::reserve() {
  // Programs for GCC's runtime may watch their own virtual size: SOGo ends a worker that is over 384 MB.
  const size_t bytes = size_t{serves_gcc() ? 16U : 256U} << 20;
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) fatal("cannot reserve %zu MiB of address space: raise `ulimit -v`", bytes >> 20);
  base_ = reinterpret_cast<char*>(to_huge_page(reinterpret_cast<uintptr_t>(mapped)));
  size_ = bytes;
  holds_heap_pointers(base_, size_);
  // A small program pays only for the small pages that it touches; a large one is spared TLB misses.
  madvise(base_, kHugePage, MADV_NOHUGEPAGE);
  madvise(base_ + kHugePage, bytes - kHugePage, MADV_HUGEPAGE);
}

void* Region::take(size_t bytes) {
  const size_t start = taken_.fetch_add(bytes, std::memory_order_relaxed);
  if (start + bytes > size_) return nullptr;
  // Threads that race here repeat each other's work, which is harmless.
  if (const size_t writable = writable_.load(std::memory_order_acquire); start + bytes > writable) {
    const size_t end = to_huge_page(start + bytes);
    if (mprotect(base_ + writable, end - writable, PROT_READ | PROT_WRITE) != 0) fatal("out of memory");
    writable_.store(end, std::memory_order_release);
  }
  return base_ + start;
}

}  // namespace impel

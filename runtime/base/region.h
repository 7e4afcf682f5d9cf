// Address space that is reserved at start-up and becomes memory as it is used, so that what lies in it never
// moves and can be named by a 32-bit index.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace impel {

class Region {
 public:
  // Call once, before anything else.
  void reserve();

  // The next `bytes`, zeroed, or null if the region is used up. Takes no lock.
  [[nodiscard]] void* take(size_t bytes);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] char* base() const { return base_; }
  [[nodiscard]] bool contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_) < size_;
  }

 private:
  char* base_ = nullptr;
  size_t size_ = 0;
  alignas(64) std::atomic<size_t> taken_{0};
  std::atomic<size_t> writable_{0};
};

}  // namespace impel

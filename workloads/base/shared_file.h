// Memory that this process shares with its children. No child can change its size, and so none can make
// another's mapping fault. It needs no disk, and goes when its last user does. A failure throws
// std::system_error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <thread>

#include "workloads/base/descriptor.h"

namespace impel {

class SharedBytes {
 public:
  explicit SharedBytes(std::size_t size);  // of zeros
  SharedBytes(const SharedBytes&) = delete;
  SharedBytes& operator=(const SharedBytes&) = delete;
  ~SharedBytes();

  // For a child of our own to inherit.
  [[nodiscard]] int descriptor() const { return file_.get(); }
  // From now on, any process that can reach `path` can open the file with open_shared_file(), as long as this
  // process lives. It starts a thread. Call it once.
  void publish(const std::filesystem::path& path);

  [[nodiscard]] void* bytes() const { return bytes_; }

 private:
  void serve() const;

  const std::size_t size_;
  const Descriptor file_ = Descriptor::memory_file();
  void* bytes_ = nullptr;
  Descriptor listener_;
  std::thread server_;
};

// All zeros must be a valid Layout.
template <typename Layout>
class SharedFile : public SharedBytes {
 public:
  SharedFile() : SharedBytes{sizeof(Layout)} {}

  Layout& operator*() const { return *static_cast<Layout*>(bytes()); }
  Layout* operator->() const { return static_cast<Layout*>(bytes()); }
};

}  // namespace impel

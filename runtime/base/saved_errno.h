#pragma once

#include <cerrno>

namespace impel {

// Puts errno back when it goes out of scope. A send must not disturb its caller's.
class [[nodiscard]] SavedErrno {
 public:
  SavedErrno() = default;
  ~SavedErrno() { errno = value_; }
  SavedErrno(const SavedErrno&) = delete;
  SavedErrno& operator=(const SavedErrno&) = delete;

 private:
  int value_ = errno;
};

}  // namespace impel

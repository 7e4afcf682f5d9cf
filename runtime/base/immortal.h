#pragma once

namespace impel {

// A global that has no constructor to run and is never destroyed: threads and exit handlers use the runtime
// until the process is gone.
template <typename T>
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}

  T* operator->() { return &value; }
  T& operator*() { return value; }

  T value;
};

}  // namespace impel

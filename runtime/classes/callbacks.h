// Helpers for the hooks and resolvers through which the runtime calls the program's code.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace impel {

// Notes, while it lives, that this thread has asked the program's code about something, such as a class and a
// selector. If that code asks the runtime the same question, the runtime does not ask it again without end.
class [[nodiscard]] InProgress {
 public:
  InProgress(const void* subject, uint32_t key)
      : subject_(subject), key_(key), outer_(std::exchange(innermost_, this)) {}
  ~InProgress() { innermost_ = outer_; }
  InProgress(const InProgress&) = delete;
  InProgress& operator=(const InProgress&) = delete;

  [[nodiscard]] static bool has(const void* subject, uint32_t key) {
    for (const InProgress* each = innermost_; each != nullptr; each = each->outer_) {
      if (each->subject_ == subject && each->key_ == key) return true;
    }
    return false;
  }

 private:
  static inline constinit thread_local const InProgress* innermost_ = nullptr;

  const void* subject_;
  uint32_t key_;
  const InProgress* outer_;
};

// Puts a hook in front of a chain. `*previous` is written before any thread can call the hook, which reads
// it.
template <typename Hook>
void install_hook(std::atomic<Hook>& first, Hook hook, Hook* previous) {
  if (hook == nullptr) return;
  Hook old = first.load();
  do {
    if (previous != nullptr) *previous = old;
  } while (!first.compare_exchange_weak(old, hook));
}

}  // namespace impel

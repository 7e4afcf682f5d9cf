#pragma once

#include <atomic>

namespace impel {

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

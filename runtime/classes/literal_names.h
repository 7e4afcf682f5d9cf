// Classes by the address of their name. Code for GCC's runtime finds its receiver by name at every message to
// a class, and the name is a string literal, so this spares it the hashing and the comparing.
// Readers: take no lock and enter no read section. Writers: hold classes_lock().
// 1. An address is entered only if what lies there can never change, and only for a class that stays.
// 2. An entry is never changed or removed, and at least half of the entries are empty.
// 3. A table that is outgrown is kept. All of them together are smaller than the newest.
#pragma once

#include "abi/layout.h"
#include "base/locks.h"

namespace impel {

class LiteralNames {
 public:
  // Null if the address has not been entered.
  [[nodiscard]] Class find(const char* name) const {
    // These pair with the stores in add(): a mask is never too large for the entries that follow it.
    const size_t mask = mask_.load(std::memory_order_acquire);
    const Entry* entries = entries_.load(std::memory_order_acquire);
    for (size_t index = home(name);; ++index) {
      const Entry& entry = entries[index & mask];
      const char* seen = entry.name.load(std::memory_order_acquire);
      if (seen == name) [[likely]]
        return entry.cls.load(std::memory_order_relaxed);
      // A reader with an old mask may be confined to a part of a new table that is full.
      if (seen == nullptr || index - home(name) > mask) return nullptr;
    }
  }

  // Does nothing unless the name is in the read-only part of an image, and the class is a compiled one. It is
  // part of a send, so it also does nothing if the lock is taken.
  void offer(const char* name, Class cls);

 private:
  struct Entry {
    std::atomic<const char*> name;
    std::atomic<Class> cls;
  };

  static size_t home(const char* name) { return hash_address(name) >> 40; }
  static void put(std::span<Entry> entries, const char* name, Class cls);
  void add(const char* name, Class cls) IMPEL_REQUIRES(classes_lock());

  Entry none_{};
  std::atomic<size_t> mask_{0};
  std::atomic<Entry*> entries_{&none_};
  size_t size_ = 0;
};

}  // namespace impel

#include "classes/literal_names.h"

#include <algorithm>

#include "base/pool.h"
#include "selectors/images.h"

namespace impel {

void LiteralNames::offer(const char* name, Class cls) {
  // A hit could not tell ThreadSanitizer that the class was loaded before it was found.
  if (cls->has(kAllocated) || active_checker == Checker::kThreadSanitizer) return;
  const LoadedImage* image = image_containing(name);
  if (image == nullptr || !image->read_only.contains(name)) return;
  if (!classes_lock().try_lock()) return;
  if (find(name) == nullptr) add(name, cls);
  classes_lock().unlock();
}

void LiteralNames::put(std::span<Entry> entries, const char* name, Class cls) {
  size_t index = home(name);
  while (entries[index % entries.size()].name.load(std::memory_order_relaxed) != nullptr) ++index;
  entries[index % entries.size()].cls.store(cls, std::memory_order_relaxed);
  entries[index % entries.size()].name.store(name, std::memory_order_release);
}

void LiteralNames::add(const char* name, Class cls) {
  constexpr size_t kLeastEntries = 256;
  std::span entries{entries_.load(std::memory_order_relaxed), mask_.load(std::memory_order_relaxed) + 1};
  if (2 * ++size_ > entries.size()) {
    const size_t capacity = std::max(kLeastEntries, 2 * entries.size());
    const std::span grown{static_cast<Entry*>(pool_allocate(capacity * sizeof(Entry), this)), capacity};
    for (const Entry& entry : entries) {
      if (const char* each = entry.name.load(std::memory_order_relaxed))
        put(grown, each, entry.cls.load(std::memory_order_relaxed));
    }
    entries_.store(grown.data(), std::memory_order_release);
    mask_.store(capacity - 1, std::memory_order_release);
    entries = grown;
  }
  put(entries, name, cls);
}

}  // namespace impel

#include "classes/search.h"

#include <bit>

#include "base/locks.h"
#include "base/pool.h"
#include "cache/cache.h"
#include "classes/hierarchy.h"
#include "classes/setup.h"
#include "classes/version.h"
#include "rcu/reclaim.h"

namespace impel {

class MethodIndex {
 public:
  static MethodIndex* allocate(Class cls, size_t methods) {
    const size_t capacity = std::bit_ceil(methods + methods / 3 + 1);
    auto* index = static_cast<MethodIndex*>(pool_allocate(bytes_for(capacity), cls));
    index->mask_ = capacity - 1;
    return index;
  }

  [[nodiscard]] size_t bytes() const { return bytes_for(mask_ + 1); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool has_room_for(size_t more) const { return size_ + more <= size_t{mask_ + 1} * 3 / 4; }

  [[nodiscard]] uint64_t version() const { return version_.load(std::memory_order_acquire); }
  // Pairs with version(): the methods are in place before readers stop searching their lists.
  void set_version(uint64_t version) { version_.store(version, std::memory_order_release); }

  Method find(uint32_t key) {
    for (uint32_t slot = home(key);; ++slot) {
      Method method = slots()[slot & mask_].load(std::memory_order_acquire);
      if (method == nullptr || method->key == key) return method;
    }
  }

  // Takes the place of an older method of the same name.
  void put(Method method) {
    for (uint32_t slot = home(method->key);; ++slot) {
      Method there = slots()[slot & mask_].load(std::memory_order_relaxed);
      if (there != nullptr && there->key != method->key) continue;
      size_ += there == nullptr;
      return slots()[slot & mask_].store(method, std::memory_order_release);
    }
  }

  void copy_into(MethodIndex& other) {
    for (const std::atomic<Method>& slot : std::span{slots(), size_t{mask_} + 1}) {
      if (Method method = slot.load(std::memory_order_relaxed)) other.put(method);
    }
  }

 private:
  static size_t bytes_for(size_t capacity) { return sizeof(MethodIndex) + capacity * sizeof(Method); }
  static uint32_t home(uint32_t key) { return key * 0x9e3779b97f4a7c15 >> 32; }
  std::atomic<Method>* slots() { return reinterpret_cast<std::atomic<Method>*>(this + 1); }

  std::atomic<uint64_t> version_;
  uint32_t mask_;
  uint32_t size_;
};

namespace {

// In methods. Going on to another list costs as much as looking at a few.
constexpr int64_t kLongestScan = 27, kCostOfAList = 3;

void extend_index(Class cls, uint64_t version) {
  MethodIndex* old = cls->method_index.load(std::memory_order_relaxed);
  const uint64_t covered = old != nullptr ? old->version() : 0;
  if (covered >= version) return;

  PoolVector<MethodList*> lists;
  size_t methods = 0;
  for (MethodList* list = cls->methods.load(std::memory_order_acquire);
       list != nullptr && list->version > covered; list = list->next) {
    if (list->version > version) continue;
    lists.push_back(list);
    methods += list->count;
  }

  MethodIndex* index = old;
  if (old == nullptr || !old->has_room_for(methods)) {
    index = MethodIndex::allocate(cls, methods + (old != nullptr ? old->size() : 0));
    if (old != nullptr) old->copy_into(*index);
  }
  // Oldest first, so that what comes first in the lists is put last.
  for (auto list = lists.rbegin(); list != lists.rend(); ++list) {
    for (int32_t i = (*list)->count; i-- > 0;) index->put(&(*list)->items()[i]);
  }
  index->set_version(version);
  if (index == old) return;
  cls->method_index.store(index, std::memory_order_release);
  if (old != nullptr) retire({old, old->bytes(), cls, pool_free});
}

// Returns false if another thread is extending an index, or if there is no room to retire the old one. The
// search then goes through the lists, and so never waits.
bool try_extend_index(Class cls, uint64_t version) {
  Lock& lock = lock_for(Rank::kMethodIndex, cls);
  if (!has_room_to_retire() || !lock.try_lock()) return false;
  extend_index(cls, version);
  lock.unlock();
  return true;
}

}  // namespace

Method find_own_method(Class cls, const objc_selector& selector, uint64_t version) {
  MethodIndex* index = cls->method_index.load(std::memory_order_acquire);
  const uint64_t covered = index != nullptr ? index->version() : 0;
  int64_t allowance = kLongestScan;
  for (MethodList* list = cls->methods.load(std::memory_order_acquire);
       list != nullptr && list->version > covered; list = list->next) {
    if (list->version > version) continue;
    allowance -= list->count + kCostOfAList;
    if (allowance < 0) {
      if (try_extend_index(cls, version))
        return cls->method_index.load(std::memory_order_acquire)->find(selector.key);
      allowance = INT64_MAX;
    }
    for (objc_method& method : list->items()) {
      if (method.key == selector.key) return &method;
    }
  }
  return index != nullptr ? index->find(selector.key) : nullptr;
}

void free_method_index(Class cls) {
  if (MethodIndex* index = cls->method_index.load(std::memory_order_relaxed))
    pool_free(index, index->bytes(), cls);
}

Found search(Class cls, const objc_selector& selector, const ReadSection& /*section*/) {
  for (;;) {
    Found found{nullptr, cls, published_version()};
    for (; found.owner != nullptr; found.owner = found.owner->parent()) {
      found.method = find_own_method(found.owner, selector, found.version);
      if (Class lender = found.method == nullptr ? lender_of(found.owner) : nullptr) {
        found.method = find_own_method(lender, selector, found.version);
        if (found.method != nullptr) found.owner = lender;
      }
      if (found.method != nullptr) break;
    }
    // A change that was published during the walk may have been seen in one class and missed in another.
    const bool reached = cls->changed_in.load(std::memory_order_acquire) > found.version;
    if (!reached || published_version() == found.version) return found;
  }
}

Method find_method(Class cls, SEL selector) {
  set_up(cls);
  if (const Cached cached = probe_cache(cls, *selector, Reach::kWhole); cached.entry != nullptr)
    return cached.method();
  return search(cls, *selector, ReadSection{}).method;
}

}  // namespace impel

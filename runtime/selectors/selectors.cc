#include "selectors/selectors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <tuple>

#include "base/fatal.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pool.h"
#include "encoding/type.h"
#include "rcu/epoch.h"
#include "rcu/read_mostly_table.h"

namespace impel {

constinit decltype(first_selectors) first_selectors{};
constinit decltype(later_selectors) later_selectors{};

namespace {

constexpr std::array kKnownNames{"retain",
                                 "release",
                                 "autorelease",
                                 "alloc",
                                 "allocWithZone:",
                                 "init",
                                 ".cxx_construct",
                                 ".cxx_destruct",
                                 "_ARCCompliantRetainRelease",
                                 "_TrivialAllocInit",
                                 "resolveInstanceMethod:",
                                 "resolveClassMethod:",
                                 "dealloc",
                                 "copy",
                                 "copyWithZone:",
                                 "retainWeakReference",
                                 "load",
                                 "initialize",
                                 "forwardingTargetForSelector:",
                                 "doesNotRecognizeSelector:",
                                 "forward::",
                                 "doesNotRecognize:"};
static_assert(kKnownNames.size() + 1 == static_cast<size_t>(Known::kEnd));

enum class Strings { kCopy, kInPlace };

// Both hold the indexes of records, under the hashes of their names.
constinit ReadMostlyTable<uint32_t> untyped_records;
constinit ReadMostlyTable<uint32_t> typed_records;

SEL record_at(uint32_t index) { return index != 0 ? untyped_selector(index) : nullptr; }

// These two are called inside a read section, or with the lock held.
SEL find_untyped(const char* name, uint32_t hash) {
  return record_at(untyped_records.find(
      hash, [name](uint32_t key) { return std::strcmp(record_at(key)->types, name) == 0; }));
}

SEL find_typed(const objc_selector* name, const char* types) {
  return record_at(typed_records.find(name->hash, [&](uint32_t index) {
    return record_at(index)->key == name->key && std::strcmp(record_at(index)->types, types) == 0;
  }));
}

// The writers' side: it adds a record if there is none yet.
class Registry {
 public:
  SEL untyped(const char* name, Strings strings) {
    const uint32_t hash = hash_name(name);
    if (SEL found = find_untyped(name, hash)) return found;
    const uint32_t key = add_record({hash, record_count_, strings == Strings::kCopy ? copy(name) : name});
    untyped_records.insert(hash, key);
    return record_at(key);
  }

  SEL typed(const objc_selector* name, const char* types, Strings strings) {
    if (SEL found = find_typed(name, types)) return found;
    if (encoding::x87_results(types) != 0) some_result_is_x87.store(true, std::memory_order_relaxed);
    const uint32_t index =
        add_record({name->hash, name->key, strings == Strings::kCopy ? copy_types(types) : types});
    typed_records.insert(name->hash, index);
    return record_at(index);
  }

  // Returns its index.
  uint32_t add_record(const objc_selector& contents) {
    if (record_count_ >= first_selectors.size() && std::has_single_bit(record_count_)) {
      if (record_count_ >> kKeyBits != 0) fatal("more than %u selectors and typed variants", record_count_);
      later_selectors[std::countr_zero(record_count_) - kFirstSegmentBits].store(
          static_cast<SEL>(pool_allocate(record_count_ * sizeof contents, this)), std::memory_order_relaxed);
    }
    *untyped_selector(record_count_) = contents;
    return record_count_++;
  }

 private:
  const char* copy(std::string_view text) {
    constexpr size_t kChunk = 8192;
    if (text.size() >= spare_text_.size()) {
      const size_t bytes = std::max(kChunk, text.size() + 1);
      spare_text_ = {static_cast<char*>(pool_allocate(bytes, this)), bytes};
    }
    char* start = spare_text_.data();
    spare_text_ = spare_text_.subspan(text.copy(start, text.size()) + 1);
    return start;
  }

  // Most methods have one of a few encodings.
  const char* copy_types(const char* types) {
    const char*& recent = recent_types_[hash_name(types) % recent_types_.size()];
    if (recent == nullptr || std::strcmp(recent, types) != 0) recent = copy(types);
    return recent;
  }

  uint32_t record_count_ = 0;
  std::span<char> spare_text_;
  std::array<const char*, 64> recent_types_{};
};

// Takes fewer than 8 bytes. The loads overlap, which spares a loop whose end would be mispredicted.
uint64_t as_big_endian_number(std::string_view text) {
  const size_t size = text.size();
  if (size >= sizeof(uint32_t)) {
    uint32_t first = 0, last = 0;
    std::memcpy(&first, text.data(), sizeof first);
    std::memcpy(&last, text.data() + size - sizeof last, sizeof last);
    return uint64_t{__builtin_bswap32(first)} << 8 * (size - sizeof first) | __builtin_bswap32(last);
  }
  const auto placed = [&](size_t index) {
    return uint64_t{static_cast<uint8_t>(text[index])} << 8 * (size - 1 - index);
  };
  return size != 0 ? placed(0) | placed(size / 2) | placed(size - 1) : 0;
}

Lock& selectors_lock() { return lock_of(Rank::kSelectors); }
constinit Immortal<Registry> registry IMPEL_GUARDED_BY(selectors_lock());

}  // namespace

// Cache counts are reproducible because of this function: changing it invalidates every saved baseline.
uint32_t hash_name(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t hash = text.size();
  const auto mix = [&hash](uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  };
  uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    mix(word);
  }
  mix(as_big_endian_number(text));
  mix(0);
  return hash >> 32;
}

void start_selectors() {
  Guard guard{selectors_lock()};
  registry->add_record({});  // no name has the key 0
  for (const char* name : kKnownNames) registry->untyped(name, Strings::kInPlace);
}

SEL register_selector(const char* name) {
  const uint32_t hash = hash_name(name);
  if (const ReadSection section; SEL found = find_untyped(name, hash)) return found;
  SEL added = nullptr;
  {
    Guard guard{selectors_lock()};
    added = registry->untyped(name, Strings::kCopy);
  }
  reclaim_if_due();
  return added;
}

SEL register_typed_selector(const objc_selector* name, const char* types) {
  if (types == nullptr) return untyped_selector(name->key);
  if (const ReadSection section; SEL found = find_typed(name, types)) return found;
  Guard guard{selectors_lock()};
  return registry->typed(name, types, Strings::kCopy);
}

void load_selectors(std::span<objc_selector> records) {
  Guard guard{selectors_lock()};
  for (objc_selector& record : records) {
    const char* name = nullptr;
    std::memcpy(static_cast<void*>(&name), &record, sizeof name);
    if (name == nullptr) continue;
    SEL untyped = registry->untyped(name, Strings::kInPlace);
    record.key = untyped->key;
    record.hash = untyped->hash;
    if (record.types != nullptr) registry->typed(untyped, record.types, Strings::kInPlace);
  }
}

SEL load_selector(const char* name, const char* types) {
  Guard guard{selectors_lock()};
  SEL untyped = registry->untyped(name, Strings::kInPlace);
  return types != nullptr ? registry->typed(untyped, types, Strings::kInPlace) : untyped;
}

PoolVector<SEL> typed_selectors_like(const objc_selector& name) {
  PoolVector<uint32_t> indexes;
  const ReadSection section;
  const IgnoredAccesses ignored;
  std::ignore = typed_records.find(name.hash, [&](uint32_t index) {
    if (record_at(index)->key == name.key) indexes.push_back(index);
    return false;
  });
  std::ranges::sort(indexes);
  PoolVector<SEL> found(indexes.size());
  std::ranges::transform(indexes, found.begin(), record_at);
  return found;
}

std::vector<SEL> typed_selectors(const char* name) {
  const ReadSection section;
  SEL untyped = find_untyped(name, hash_name(name));
  if (untyped == nullptr) return {};
  const PoolVector<SEL> found = typed_selectors_like(*untyped);
  const IgnoredAccesses ignored;
  return {found.begin(), found.end()};
}

}  // namespace impel

#include "selectors/selectors.h"

#include <bit>
#include <cstring>
#include <string_view>

#include "base/fatal.h"
#include "base/immortal.h"
#include "base/locks.h"
#include "base/pool.h"

namespace impel {

constinit Region selector_records;

namespace {

constexpr size_t kMostRecords = size_t{1} << 24;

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
                                 "dealloc",
                                 "copy",
                                 "retainWeakReference",
                                 "load",
                                 "initialize",
                                 "resolveInstanceMethod:",
                                 "resolveClassMethod:",
                                 "forwardingTargetForSelector:",
                                 "doesNotRecognizeSelector:"};
static_assert(kKnownNames.size() + 1 == static_cast<size_t>(Known::kEnd));

// Cache counts are reproducible because of this function: changing it invalidates every saved baseline.
uint32_t hash_text(std::string_view text) {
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
  word = 0;
  for (const char byte : text) word = word << 8 | static_cast<uint8_t>(byte);
  mix(word);
  mix(0);
  return hash >> 32;
}

enum class Strings { kCopy, kInPlace };

class Registry {
 public:
  SEL untyped(const char* name, Strings strings) {
    if (++names_ > keys_by_hash_.size() / 2) grow();
    const uint32_t hash = hash_text(name);
    uint32_t& key = slot_for(name, hash);
    if (key == 0) {
      key = next_typed_.size();
      return add_record({hash, key, strings == Strings::kCopy ? copy(name) : name});
    }
    --names_;
    return untyped_selector(key);
  }

  SEL typed(const objc_selector* name, const char* types, Strings strings) {
    for (uint32_t index = next_typed_[name->key]; index != 0; index = next_typed_[index]) {
      if (std::strcmp(record(index)->types, types) == 0) return record(index);
    }
    SEL added = add_record({name->hash, name->key, strings == Strings::kCopy ? copy_types(types) : types});
    next_typed_.back() = next_typed_[name->key];
    next_typed_[name->key] = next_typed_.size() - 1;
    return added;
  }

  std::vector<SEL> all_typed(const char* name) {
    std::vector<SEL> found;
    const uint32_t key = slot_for(name, hash_text(name));
    for (uint32_t index = next_typed_[key]; index != 0; index = next_typed_[index]) {
      found.push_back(record(index));
    }
    return found;
  }

  SEL add_record(const objc_selector& contents) {
    auto* added = static_cast<SEL>(selector_records.take(sizeof contents));
    if (added == nullptr) fatal("more than %zu selectors and typed variants", kMostRecords);
    *added = contents;
    next_typed_.push_back(0);
    return added;
  }

 private:
  static SEL record(uint32_t index) { return untyped_selector(index); }

  uint32_t& slot_for(const char* name, uint32_t hash) {
    for (size_t index = hash;; ++index) {
      uint32_t& key = keys_by_hash_[index & (keys_by_hash_.size() - 1)];
      if (key == 0 || (record(key)->hash == hash && std::strcmp(record(key)->types, name) == 0)) return key;
    }
  }

  void grow() {
    std::vector<uint32_t> old(std::max<size_t>(keys_by_hash_.size() * 2, 1024));
    old.swap(keys_by_hash_);
    for (const uint32_t key : old) {
      if (key != 0) slot_for(record(key)->types, record(key)->hash) = key;
    }
  }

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
    const char*& recent = recent_types_[hash_text(types) % recent_types_.size()];
    if (recent == nullptr || std::strcmp(recent, types) != 0) recent = copy(types);
    return recent;
  }

  std::vector<uint32_t> keys_by_hash_;  // open-addressed; 0 is empty
  size_t names_ = 0;
  std::vector<uint32_t> next_typed_;  // for each record, the next typed one of its name
  std::span<char> spare_text_;
  std::array<const char*, 64> recent_types_{};
};

Lock& selectors_lock() { return lock_of(Rank::kSelectors); }
constinit Immortal<Registry> registry IMPEL_GUARDED_BY(selectors_lock());

}  // namespace

void start_selectors() {
  selector_records.reserve(kMostRecords * sizeof(objc_selector));
  Guard guard{selectors_lock()};
  registry->add_record({});  // key 0 marks an empty slot
  for (const char* name : kKnownNames) registry->untyped(name, Strings::kInPlace);
}

SEL register_selector(const char* name) {
  Guard guard{selectors_lock()};
  return registry->untyped(name, Strings::kCopy);
}

SEL register_typed_selector(const objc_selector* name, const char* types) {
  if (types == nullptr) return untyped_selector(name->key);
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

std::vector<SEL> typed_selectors(const char* name) {
  Guard guard{selectors_lock()};
  return registry->all_typed(name);
}

}  // namespace impel

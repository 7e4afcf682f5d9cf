// The two words in front of an object that class_createInstance() made. Classes, constant strings, blocks,
// small objects and objects on the stack have none, and the last kind cannot be told by its class. So a
// header proves itself with a cookie made from the object's address. A few objects have theirs in a table
// instead: see objects/side_header.h.
#pragma once

#include "abi/object.h"
#include "base/locks.h"
#include "base/sanitizer.h"
#include "objects/side_header.h"

namespace impel {

// Says that a side table may have an entry for the object. A mark is never cleared.
enum Mark : uint64_t { kHasAssociations = 1, kWeaklyReferenced = 2 };

struct Header {
  static constexpr uint64_t kPaddingBits = 0xfff0;  // bytes between the allocation's start and the header
  static constexpr uint64_t kInSlab = 8;            // the allocation is a slab: see objects/slabs.h
  static constexpr uint64_t kCookieBits = ~uint64_t{0xffff};

  std::atomic<uint64_t> marks;
  std::atomic<uint64_t> count;  // see objects/counts.h
};

// No header straddles a page, so that looking for one never reads an unmapped page.
inline bool may_follow_header(const void* object) {
  const auto address = reinterpret_cast<uintptr_t>(object);
  return address % sizeof(Header) == 0 && address % 4096 != 0;
}

inline uint64_t cookie_for(const void* object) { return ~hash_address(object) & Header::kCookieBits; }

// Null if no header lies in front of the object. The word read here may be another variable's, or padding
// that a sanitizer guards.
inline Header* header_in_front(id object) {
  if (!may_follow_header(object)) return nullptr;
  Header* header = reinterpret_cast<Header*>(object) - 1;
  if (is_poisoned(header)) return nullptr;
  const uint64_t marks = header->marks.load(std::memory_order_relaxed);
  return (marks & Header::kCookieBits) == cookie_for(object) ? header : nullptr;
}

// Takes an object that is not a small one.
inline bool may_have_side_header(id object) {
  Class cls = isa_of(object).load(std::memory_order_acquire);
  return (cls->info.load(std::memory_order_relaxed) & kSideHeaders) != 0;
}

// For an object that is counted.
inline Header* header_of(id object) {
  if (may_have_side_header(object)) [[unlikely]]
    return find_header_or_spare(object);
  return reinterpret_cast<Header*>(object) - 1;
}

inline Header* header_if_any(id object) {
  if (tag_of(object) != 0) return nullptr;
  if (class_of(object) != nullptr && may_have_side_header(object)) [[unlikely]]
    return find_header(object);
  return header_in_front(object);
}

// Sequentially consistent, as is the count: of a new weak reference and a last release, one sees the other.
inline void mark(id object, Mark mark) {
  Header* header = header_if_any(object);
  if (header != nullptr && (header->marks.load() & mark) == 0) header->marks.fetch_or(mark);
}

inline bool may_have(id object, Mark mark) {
  const Header* header = header_if_any(object);
  return header == nullptr || (header->marks.load() & mark) != 0;
}

}  // namespace impel

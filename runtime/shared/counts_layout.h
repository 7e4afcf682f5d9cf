// The file in which a watched program's processes count, and which the impel program reads. It lasts for one
// run and starts as zeros, apart from `magic`, `detail` and `expected_options`.
// 1. A process owns a seat while it holds an open file description's lock on the byte with the seat's number.
//    Its mapping keeps that lock, so the kernel drops it at exit or exec, and not when descriptors are
//    closed.
// 2. Counters are never reset. A seat's next owner goes on adding to them, so their sums only rise.
// 3. Levels belong to one process. A seat's next owner first moves them to the common seat.
// 4. Nobody waits for anybody, since a process may die at any point. Any process of the program can write
//    anything here, so a value that is used as an index or a length is checked first.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace impel::shared {

inline constexpr char kFileVariable[] = "IMPEL_COUNTS_FILE";
// Change it with the layout, so that another version of the runtime leaves the file alone.
inline constexpr std::uint64_t kMagic = 0x3273'746e'756f'6349;

inline constexpr std::size_t kSeats = 256;
// Has no owner. Processes that find no seat count here together.
inline constexpr std::size_t kCommonSeat = 0;
inline constexpr std::size_t kStripes = 64;
inline constexpr std::size_t kThreadLines = 32;
inline constexpr std::size_t kClasses = 8192;

using Word = std::atomic<std::uint64_t>;

struct Levels {
  Word tables;
  Word bytes;
  Word retired_bytes;
};

struct alignas(64) Seat {
  Levels levels;
  // 0 in a forked child until it changes a table: so far it has only its parent's pages. Not a bool, since a
  // process may write any byte here.
  std::atomic<std::uint8_t> has_own_tables;
  std::atomic<std::int32_t> pid;
  Word dispatch_begin;
  Word dispatch_end;
};

// One for each of a process's cache locks.
struct alignas(64) CacheStripe {
  Word misses;
  Word growths;
  Word flushes;
  Word evictions;
  Word allocated_bytes;
  Word retired;
  std::array<Word, 8> probe_lengths;
  Word contended_misses;  // those that found the lock taken; they are not in `misses`
};

struct alignas(64) ThreadLine {
  Word association_ops;
};

// Each of these is written under one lock of its process.
struct alignas(64) ProcessCounters {
  Word attaches;
  Word swizzles;
  Word freed;
  Word grace_periods;
};

struct Counters {
  ProcessCounters process;
  std::array<ThreadLine, kThreadLines> threads;
  std::array<CacheStripe, kStripes> stripes;
};

// Eight buckets for each doubling, up to about a second.
struct SampledTimes {
  static constexpr unsigned kPrecisionBits = 3;
  static constexpr unsigned kBuckets = 28 << kPrecisionBits;

  static constexpr unsigned bucket_of(std::uint64_t nanoseconds) {
    const unsigned shift = std::bit_width(nanoseconds >> (kPrecisionBits + 1));
    return std::min((shift << kPrecisionBits) + static_cast<unsigned>(nanoseconds >> shift), kBuckets - 1);
  }
  static constexpr std::uint64_t lower_edge(unsigned bucket) {
    const unsigned shift = std::max(bucket >> kPrecisionBits, 1U) - 1;
    return std::uint64_t{bucket - (shift << kPrecisionBits)} << shift;
  }

  Word nanoseconds;
  std::array<Word, kBuckets> buckets;
};

// The caches of one name, in all processes. The sizes are the largest that any has had.
struct alignas(64) ClassEntry {
  Word name_hash;
  Word misses;  // once it is not 0, the name is complete
  Word bytes;
  Word entries;
  std::array<char, 96> name;  // cut short if need be; a metaclass's starts with "+"
};

enum class Detail : std::uint64_t {
  totals,       // adds only a few stores to a miss, so it suits a program that is being timed
  full,         // also times misses and lists classes
  with_causes,  // also finds the cause of each miss, which takes time and memory
};

enum class MissCause : std::uint8_t { kFirstUse, kDroppedByGrowth, kEvicted, kInvalidated, kNotCacheable };
inline constexpr std::size_t kMissCauses = 5;

// Of an option's value, whatever its blanks and letter case.
constexpr std::uint64_t digest_of_option(std::string_view value) {
  std::uint64_t digest = 0xcbf2'9ce4'8422'2325;
  for (const unsigned char letter : value) {
    if (letter > ' ') digest = (digest ^ (letter | 0x20U)) * 0x100'0000'01b3;
  }
  return digest;
}

struct File {
  std::uint64_t magic;
  Detail detail;
  Word processes;
  Word seats_tried;  // modulo kSeats, it is the next one to try
  Word classes_used;
  std::array<Word, kMissCauses> miss_causes;
  // By impel_option: the digest of the value that every process should have, or 0 if any will do.
  std::array<std::uint64_t, 4> expected_options;
  Word overridden_options;  // a bit for each to which a process gave another value
  alignas(64) SampledTimes miss_times;
  std::array<Seat, kSeats> seats;
  // Open-addressed by the name's hash. Holds 1 more than a place in `classes`, or 0.
  std::array<std::atomic<std::uint16_t>, 2 * kClasses> class_index;
  std::array<ClassEntry, kClasses> classes;
  std::array<Counters, kSeats> counters;

  [[nodiscard]] std::size_t seats_in_use() const {
    return std::min<std::uint64_t>(seats_tried.load(std::memory_order_relaxed), kSeats - 1) + 1;
  }
};

}  // namespace impel::shared

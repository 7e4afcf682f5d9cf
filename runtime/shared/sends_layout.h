// The file in which a program's processes count their sends, or log them, for `impel profile`, `impel record`
// and `impel compare`. It lasts for one run. A Sends comes first, then the lanes of counters, then the log.
// 1. Everything is known by a number, which is the same in all processes. Numbers start at 1, and 0 means
//    that the thing did not fit.
// 2. Nobody waits for anybody, since a process may die at any point. Two that add the same thing at once each
//    take a number for it, but both go on to use the one that reached the index first.
// 3. Any process of the program can write anything here, so a number is checked before it is used.
// 4. An edge's count is the sum of its counters in all the lanes. Each processor has a lane, which is written
//    only inside a restartable sequence. Everything else adds atomically, in one of the common lanes.
#pragma once

#include <cstring>
#include <utility>

#include "counts_layout.h"

namespace impel::shared {

inline constexpr char kSendsVariable[] = "IMPEL_SENDS_FILE";
// Change it with the layout, so that another version of the runtime leaves the file alone.
inline constexpr std::uint64_t kSendsMagic = 0x3173'646e'6573'6d49;

using Number = std::uint32_t;

// Finds numbers by their things' hashes. `add` stores the thing and gives its number, or 0.
template <std::size_t kSlots>
struct NumberIndex {
  std::array<std::atomic<Number>, kSlots> slots;

  Number find_or_add(std::uint64_t hash, auto is_wanted, auto add) {
    constexpr std::size_t kLongestSearch = 256;
    const std::size_t home = hash * 0x9e37'79b9'7f4a'7c15 >> 32;
    Number added = 0;
    for (std::size_t step = 0; step < kLongestSearch; ++step) {
      std::atomic<Number>& slot = slots[(home + step) % kSlots];
      Number number = slot.load();
      if (number == 0) {
        if (added == 0) added = add();
        if (added == 0 || slot.compare_exchange_strong(number, added)) return added;
      }
      if (is_wanted(number)) return number;
    }
    return 0;
  }
};

// Things that each consist of two numbers.
template <Number kRoom>
struct Pairs {
  Word used;
  std::array<Word, kRoom> pairs;
  NumberIndex<2 * std::size_t{kRoom}> index;

  // One more than the last number.
  [[nodiscard]] Number end() const { return std::min<std::uint64_t>(used, kRoom - 1) + 1; }

  [[nodiscard]] std::pair<Number, Number> operator[](Number number) const {
    const std::uint64_t both = number < kRoom ? pairs[number].load() : 0;
    return {both >> 32, both & UINT32_MAX};
  }

  Number number_of(Number first, Number second) {
    const std::uint64_t both = std::uint64_t{first} << 32 | second;
    const auto add = [&]() -> Number {
      const std::uint64_t number = ++used;
      if (number >= kRoom) return 0;
      pairs[number] = both;
      return number;
    };
    return index.find_or_add(
        both ^ both >> 29, [&](Number number) { return number < kRoom && pairs[number] == both; }, add);
  }
};

// A text's number is the place at which it starts.
struct Texts {
  static constexpr std::size_t kBytes = 8 << 20;
  static constexpr std::size_t kLongest = 2048;

  Word used;
  std::array<char, kBytes + kLongest> bytes;
  NumberIndex<1 << 18> index;

  [[nodiscard]] std::string_view operator[](Number number) const {
    return number < kBytes ? std::string_view{&bytes[number], strnlen(&bytes[number], kLongest)} : "";
  }

  Number number_of(std::string_view text) {
    text = text.substr(0, kLongest);
    const auto add = [&]() -> Number {
      const std::uint64_t number = used.fetch_add(text.size() + 1) + 1;
      if (number >= kBytes) return 0;
      text.copy(&bytes[number], text.size());
      return number;
    };
    return index.find_or_add(
        digest_of_option(text), [&](Number number) { return (*this)[number] == text; }, add);
  }
};

// Where a send came from, or else what happened. An edge holds one with a message.
struct Source {
  enum class Kind : Number { kOther, kMethod, kFunction };
  // These stand in place of a number when the kind is kOther.
  enum Other : Number {
    kUnknownCaller,
    kForwarding,  // the runtime's own lookup in a forwarding target
    // The rest are not sends.
    kForwarded,
    kResolved,
    kCreated,  // the messages of these two have no selector
    kDestroyed,
    kEnd,
  };

  Kind kind = Kind::kOther;
  Number number = kUnknownCaller;  // of a message for a method, or of a function

  [[nodiscard]] static Source unpack(Number packed) { return {Kind{packed % 4}, packed / 4}; }
  [[nodiscard]] Number pack() const { return number * 4 + static_cast<Number>(kind); }
  [[nodiscard]] bool is_send() const { return kind != Kind::kOther || number < kForwarded; }
};

// The programs of one file name. libimpel-starts.so keeps these.
struct StartedProgram {
  Word key;  // made from the name; 0 while the entry is free
  // Raised by whoever starts such a program, and lowered by the program once the library is running in it.
  std::atomic<std::int32_t> unseen;
  std::atomic<std::uint8_t> on_other_runtime;  // it ran on a runtime that does not write here
  std::array<char, 51> name;                   // cut to fit, and ended by a zero
};

inline constexpr unsigned kMessageBits = 17;
inline constexpr Number kEdges = 1 << 18;
inline constexpr std::size_t kCommonLanes = 4;
using Lane = std::array<Word, kEdges>;

// One send in the log: its process's number, which may wrap, above its message's.
using LoggedSend = std::atomic<std::uint32_t>;

struct Sends {
  // The impel program sets these three before the program starts.
  std::uint64_t magic;
  std::uint64_t processor_lanes;
  std::uint64_t log_capacity;  // 0 if sends are counted and not logged

  Word processes;           // that have joined
  Word logging_processes;   // that have logged a send
  Word sends_not_logged;    // because their messages did not fit
  Word events_not_counted;  // likewise. Sends that did not fit are counted under edge 0
  alignas(64) Word log_length;
  alignas(64) SampledTimes lookup_times;

  std::array<StartedProgram, 1024> programs;
  StartedProgram other_programs;  // has no name, and stands for all that `programs` had no room for

  Texts texts;
  Pairs<1 << 16> classes;             // a name, and a superclass or 0
  Pairs<1 << kMessageBits> messages;  // a class, and twice a selector's text, plus 1 for a class method
  Pairs<1 << 16> functions;           // the path of a program or library, and an address in that file
  Pairs<kEdges> edges;                // a message and a Source
  // By message: the class whose method answered it first, or 0.
  std::array<std::atomic<Number>, 1 << kMessageBits> implementers;

  [[nodiscard]] static constexpr std::size_t bytes_with(std::size_t processor_lanes,
                                                        std::size_t log_capacity) {
    return sizeof(Sends) + (kCommonLanes + processor_lanes) * sizeof(Lane) +
           log_capacity * sizeof(LoggedSend);
  }
  // The common ones come first.
  [[nodiscard]] Lane* lanes() { return reinterpret_cast<Lane*>(this + 1); }

  // It takes no lock and allocates nothing, since it is used between fork and exec.
  StartedProgram& program(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const std::uint64_t key = digest_of_option(name) | 1;
    for (StartedProgram& entry : programs) {
      std::uint64_t found = 0;
      if (entry.key.compare_exchange_strong(found, key)) name.copy(entry.name.data(), entry.name.size() - 1);
      if (found == 0 || found == key) return entry;
    }
    return other_programs;
  }
};

}  // namespace impel::shared

// A program's message sends in order, with enough of its classes to send them again.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace impel {

// Every function that returns a Trace guarantees that:
// 1. Every index is in range, there is at least one send, and a superclass comes before its subclasses.
// 2. Class names are distinct, and so are selector names, methods and messages. Names are UTF-8 without
//    control characters, but otherwise anything: escape them on the way out.
// 3. An ordinary search up from a message's receiver, on the message's side, finds its `method` first.
struct Trace {
  static constexpr std::uint32_t kNoClass = std::numeric_limits<std::uint32_t>::max();

  struct Class {
    std::string name;
    std::uint32_t superclass = kNoClass;
    bool operator==(const Class&) const = default;
  };

  struct Method {
    std::uint32_t owner = 0;  // in `classes`
    std::uint32_t selector = 0;
    bool class_side = false;  // a class method, which belongs to the owner's metaclass
    bool operator==(const Method&) const = default;
  };

  // A distinct pair of receiver and selector: one cache entry.
  struct Message {
    std::uint32_t receiver = 0;  // in `classes`
    std::uint32_t selector = 0;
    bool class_side = false;   // sent to the class itself, so through its metaclass's cache
    std::uint32_t method = 0;  // in `methods`: the one that answers
    bool operator==(const Message&) const = default;
  };

  std::string description;  // one line, such as the recorded program's name; may be empty
  std::vector<Class> classes;
  std::vector<std::string> selectors;
  std::vector<Method> methods;
  std::vector<Message> messages;
  std::vector<std::uint32_t> sends;  // each in `messages`

  bool operator==(const Trace&) const = default;
};

// Whether a file that starts with `head` (its first 4 kB are enough) is meant as a trace, damaged or not.
[[nodiscard]] bool looks_like_trace(std::string_view head);

// Reads a recording or Apple's text log, told apart by content. Throws InputError, naming the place.
[[nodiscard]] Trace parse_trace(std::string_view bytes, std::string_view source);

struct BuiltinTrace {
  std::string name;
  std::string description;
  std::string_view bytes;  // for parse_trace()
};

[[nodiscard]] std::vector<BuiltinTrace> builtin_traces();
[[nodiscard]] std::optional<Trace> load_builtin_trace(std::string_view name);

// Sixteen hex digits that depend on the classes, methods and sends, and not on how they were stored.
[[nodiscard]] std::string fingerprint(const Trace& trace);

}  // namespace impel

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

#include "workloads/trace/trace.h"

namespace impel {

// What is wrong with a trace. The reader that catches it knows where, and throws an InputError.
class TraceFault : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// `text` without control characters and without bytes that are not UTF-8.
[[nodiscard]] std::string clean_text(std::string_view text);

// Gathers a trace from any source, and is the one place that establishes Trace's guarantees and limits.
// Adding what is already there returns its index. Anything wrong throws TraceFault.
class TraceBuilder {
 public:
  std::uint32_t add_class(std::string_view name);
  std::uint32_t add_selector(std::string_view name);
  std::uint32_t add_method(const Trace::Method& method);
  std::uint32_t add_message(std::uint32_t receiver, std::uint32_t selector, bool class_side);
  void add_send(std::uint32_t message) { add_sends({&message, 1}); }
  void add_sends(std::span<const std::uint32_t> messages);
  // Makes room for that many sends, and for the spare one that a plan puts after them.
  void expect_sends(std::size_t count) { trace_.sends.reserve(count + 1); }
  void set_superclass(std::uint32_t cls, std::uint32_t superclass);

  [[nodiscard]] std::optional<std::uint32_t> find_method(const Trace::Method& method) const;
  [[nodiscard]] const Trace& so_far() const { return trace_; }

  // Puts superclasses first, and finds the method that answers each message.
  [[nodiscard]] Trace finish(std::string_view description) &&;

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Names = std::unordered_map<std::string, std::uint32_t, NameHash, std::equal_to<>>;

  std::uint32_t add_name(Names& names, std::string_view name, std::size_t limit, std::string_view kind);
  void resolve_messages();

  Trace trace_;
  Names classes_;
  Names selectors_;
  std::unordered_map<std::uint64_t, std::uint32_t> methods_;
  std::unordered_map<std::uint64_t, std::uint32_t> messages_;
  std::size_t name_bytes_ = 0;
};

}  // namespace impel

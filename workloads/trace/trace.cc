#include "workloads/trace/trace.h"

#include <fmt/core.h>

#include <filesystem>
#include <span>

#include "workloads/input/embedded_file.h"
#include "workloads/trace/compact_format.h"
#include "workloads/trace/message_log.h"

namespace impel {

std::span<const EmbeddedFile> embedded_traces();

namespace {

std::string builtin_name(const EmbeddedFile& file) { return std::filesystem::path{file.name}.stem(); }

// FNV-1a, a word at a time.
class Digest {
 public:
  void add(std::uint64_t word) {
    state_ = (state_ ^ word) * 0x100000001b3;
    state_ ^= state_ >> 32;
  }
  void add(std::string_view text) {
    add(text.size());
    for (const unsigned char c : text) add(c);
  }
  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace

bool looks_like_trace(std::string_view head) {
  return is_compact_trace(head) || is_message_log(head.substr(0, 4096));
}

Trace parse_trace(std::string_view bytes, std::string_view source) {
  return is_compact_trace(bytes) ? decode_trace(bytes, source) : parse_message_log(bytes, source);
}

std::vector<BuiltinTrace> builtin_traces() {
  std::vector<BuiltinTrace> traces;
  for (const auto& file : embedded_traces()) {
    traces.push_back({builtin_name(file), read_description(file.bytes), file.bytes});
  }
  return traces;
}

std::optional<Trace> load_builtin_trace(std::string_view name) {
  for (const auto& file : embedded_traces()) {
    if (builtin_name(file) == name) return decode_trace(file.bytes, name);
  }
  return std::nullopt;
}

std::string fingerprint(const Trace& trace) {
  Digest digest;
  for (const auto& cls : trace.classes) {
    digest.add(cls.name);
    digest.add(cls.superclass);
  }
  for (const auto& selector : trace.selectors) digest.add(selector);
  for (const auto& method : trace.methods) {
    for (const auto word : {method.owner, method.selector, method.class_side ? 1U : 0U}) digest.add(word);
  }
  for (const auto& message : trace.messages) {
    for (const auto word : {message.receiver, message.method}) digest.add(word);
  }
  for (const auto message : trace.sends) digest.add(message);
  return fmt::format("{:016x}", digest.value());
}

}  // namespace impel

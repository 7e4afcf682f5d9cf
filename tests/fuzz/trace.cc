#include "workloads/trace/trace.h"

#include <zstd.h>

#include "tests/fuzz/fuzz.h"

namespace impel {
namespace {

void check_guarantees(const Trace& trace) {
  require(!trace.sends.empty(), "a trace has a send");
  for (std::uint32_t i = 0; i < trace.classes.size(); ++i) {
    const std::uint32_t superclass = trace.classes[i].superclass;
    require(superclass == Trace::kNoClass || superclass < i, "a superclass comes before its subclasses");
  }
  for (const std::uint32_t send : trace.sends) require(send < trace.messages.size(), "a send has a message");
  for (const Trace::Message& message : trace.messages) {
    const Trace::Method& method = trace.methods.at(message.method);
    require(method.selector == message.selector && message.selector < trace.selectors.size(),
            "a message's method has its selector");
    require(message.receiver < trace.classes.size() && method.owner < trace.classes.size(),
            "a message's classes exist");
  }
}

// Mutations seldom get through compression and a checksum, so this puts them inside.
std::string recording_with_content(std::string_view content) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  return "\x89IMTRACE\x01" + frame;
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string file = input.starts_with('\0') ? recording_with_content(input) : std::string{input};
  check_guarantees(parse_trace(file, "fuzz"));
}

}  // namespace impel

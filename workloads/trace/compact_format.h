// The file that `impel record` writes: eight bytes of signature, a version byte, and one zstd frame with a
// checksum. docs/traces.md gives the frame's content.
#pragma once

#include <string>
#include <string_view>

#include "workloads/trace/trace.h"

namespace impel {

// Also true of a file that ends inside the signature.
[[nodiscard]] bool is_compact_trace(std::string_view head);

[[nodiscard]] std::string encode_trace(const Trace& trace);
[[nodiscard]] Trace decode_trace(std::string_view bytes, std::string_view source);

// The description of a trace that is known to be sound, without decoding the rest.
[[nodiscard]] std::string read_description(std::string_view bytes);

}  // namespace impel

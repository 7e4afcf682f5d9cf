// Writing to a pipe, a device or an inherited stream, whose other end may never take what is written.
#pragma once

#include <string>
#include <string_view>

namespace impel {

// What SIGINT, SIGTERM, SIGHUP and SIGQUIT do to a write that is waiting for its reader.
enum class Signals {
  end_wait,  // once the reader has taken nothing for a second, even if the caller blocks or handles them
  stay_callers,
};

// These throw std::system_error.
void write_to_stream(int descriptor, std::string_view bytes, Signals signals);
void write_to_stream(const std::string& path, std::string_view bytes, Signals signals);

}  // namespace impel

#pragma once

namespace impel {

// Raises NSInvalidArgumentException, with a reason formatted as by printf.
[[noreturn]] void raise_invalid_argument(const char* format, ...) __attribute__((format(printf, 1, 2)));

}  // namespace impel

// Messages on standard error, which begin "impel: ".
#pragma once

namespace impel {

// For a call that is ignored, and has no result through which to say so.
__attribute__((format(printf, 1, 2))) void warn(const char* format, ...);

// For a broken invariant, or a program that cannot go on. Aborts.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fatal(const char* format, ...);

}  // namespace impel

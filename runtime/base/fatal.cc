#include "base/fatal.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace impel {
namespace {

void print(const char* format, va_list arguments) {
  char message[1024];
  std::vsnprintf(message, sizeof message, format, arguments);
  std::fprintf(stderr, "impel: %s\n", message);
}

}  // namespace

void warn(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print(format, arguments);
  va_end(arguments);
}

void fatal(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print(format, arguments);
  va_end(arguments);
  std::abort();
}

}  // namespace impel

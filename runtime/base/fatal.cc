#include "base/fatal.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/saved_errno.h"

namespace impel {
namespace {

// Not through stderr, which has a lock: a send in a signal handler may come here.
void print(const char* format, va_list arguments) {
  const SavedErrno saved;
  char line[1024] = "impel: ";
  const size_t prefix = std::strlen(line);
  std::vsnprintf(line + prefix, sizeof line - prefix, format, arguments);
  const size_t length = std::strlen(line);
  line[length] = '\n';
  // Unlike write(), this is not a point at which the thread can be cancelled.
  syscall(SYS_write, STDERR_FILENO, line, length + 1);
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

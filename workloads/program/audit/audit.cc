// The dynamic linker calls these, as rtld-audit(7) describes. Unlike a preloaded library, this one sees a
// dlopen() as it happens, so nothing is lost to _exit() or a crash.
#include "workloads/program/audit/audit.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

namespace {

// A copy, since programs overwrite their environment to change their title.
char log_path[PATH_MAX];

}  // namespace

unsigned la_version(unsigned /*version*/) {
  if (const char* path = std::getenv(impel::audit::kLogVariable)) std::strncpy(log_path, path, PATH_MAX - 1);
  return LAV_CURRENT;
}

// The log is not kept open, because the program may close or reuse any descriptor.
unsigned la_objopen(link_map* library, Lmid_t /*list*/, uintptr_t* /*cookie*/) {
  char path[PATH_MAX];
  if (realpath(library->l_name, path) == nullptr) return 0;
  const int log = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0) return 0;
  [[maybe_unused]] const ssize_t written = write(log, path, std::strlen(path) + 1);
  close(log);
  return 0;
}

// The dynamic linker calls these, as rtld-audit(7) describes. Unlike a preloaded library, this one sees a
// dlopen() as it happens, so nothing is lost to _exit() or a crash.
#include "workloads/program/audit/audit.h"

#include <link.h>
#include <sys/mman.h>

#include <cstdlib>
#include <string_view>

#include "runtime/shared/open_shared_file.h"

namespace {

using impel::audit::Log;

Log* shared_log;

// FNV-1a. std::hash would bring in the C++ library.
std::size_t hash_of(std::string_view path) {
  std::size_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : path) hash = (hash ^ byte) * 0x100000001b3;
  return hash == 0 ? 1 : hash;
}

}  // namespace

// The log is mapped now, before the program can change its environment, its descriptors or its root.
unsigned la_version(unsigned /*version*/) {
  const char* path = std::getenv(impel::audit::kLogVariable);
  const int file = path != nullptr ? impel::shared::open_shared_file(path, sizeof(Log)) : -1;
  if (file < 0) return LAV_CURRENT;
  void* memory = mmap(nullptr, sizeof(Log), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory != MAP_FAILED) shared_log = static_cast<Log*>(memory);
  close(file);
  return LAV_CURRENT;
}

unsigned la_objopen(link_map* library, Lmid_t /*list*/, uintptr_t* /*cookie*/) {
  char path[PATH_MAX];
  if (shared_log == nullptr || realpath(library->l_name, path) == nullptr) return 0;
  const std::size_t hash = hash_of(path);
  for (std::size_t tries = 0; tries < Log::kRoom; ++tries) {
    const std::size_t place = (hash + tries) % Log::kRoom;
    std::size_t found = 0;
    if (!shared_log->hashes[place].compare_exchange_strong(found, hash) && found != hash) continue;
    // Every process writes the path, since the one that claimed the slot may be killed before it does.
    std::strcpy(shared_log->paths[place].data(), path);
    break;
  }
  return 0;
}

#include "workloads/program/starts/arrival.h"

#include <dlfcn.h>
#include <paths.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cstdlib>

#include "runtime/shared/open_shared_file.h"

namespace impel {
namespace {

shared::StartedProgram* this_program = nullptr;

// The path that was given to exec. The process that started this one recorded it under the same path.
std::string_view own_path() { return reinterpret_cast<const char*>(getauxval(AT_EXECFN)); }

shared::Sends* map_sends() {
  const char* path = std::getenv(shared::kSendsVariable);
  const int file = path != nullptr ? shared::open_shared_file(path, sizeof(shared::Sends)) : -1;
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(shared::Sends), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory != MAP_FAILED ? static_cast<shared::Sends*>(memory) : nullptr;
}

// Finds the entry that was recorded for this start. If execvp() ran a script without a #! line through the
// shell, the entry has the script's name and not the shell's.
shared::StartedProgram& entry_made_for(shared::Sends& sends, int count, char** arguments) {
  if (own_path() == _PATH_BSHELL && count > 1) {
    if (shared::StartedProgram& script = sends.program(arguments[1]); script.unseen > 0) return script;
  }
  return *this_program;
}

void check_runtime_in(void* scope) {
  if (dlsym(scope, "__objc_load") == nullptr && dlsym(scope, "__objc_exec_class") == nullptr) return;
  auto* is_counted = reinterpret_cast<int (*)()>(dlsym(scope, "impel_sends_are_counted"));
  if (is_counted == nullptr || is_counted() == 0) this_program->on_other_runtime = 1;
}

// This also runs at exit, to catch a runtime that a plug-in loaded later.
[[gnu::destructor]] void check_runtimes() {
  if (this_program == nullptr) return;
  check_runtime_in(RTLD_DEFAULT);
  for (const char* name : {"libobjc.so.4", "libobjc.so.4.6"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) check_runtime_in(library);
  }
  dlerror();  // the program should not find our failed searches there
}

// Before the program can change its environment, its user or its root.
[[gnu::constructor]] void arrive(int count, char** arguments) {
  const int programs_errno = errno;
  if (shared::Sends* sends = sends_of_this_run()) {
    this_program = &sends->program(own_path());
    --entry_made_for(*sends, count, arguments).unseen;
    check_runtimes();
  }
  errno = programs_errno;
}

}  // namespace

shared::Sends* sends_of_this_run() {
  static shared::Sends* const sends = map_sends();
  return sends;
}

}  // namespace impel

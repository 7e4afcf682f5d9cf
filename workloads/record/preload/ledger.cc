#include "workloads/record/preload/ledger.h"

#include <paths.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "runtime/shared/open_shared_file.h"

namespace impel {
namespace {

struct Link {
  std::string folder;
  spool::Ledger* ledger = nullptr;
  spool::ProgramEntry* program = nullptr;

  Link() {
    const char* variable = std::getenv(spool::kFolderVariable);
    if (variable == nullptr) return;
    folder = variable;
    const int file =
        shared::open_shared_file((folder + '/' + spool::kLedgerName).c_str(), sizeof(spool::Ledger));
    if (file < 0) return;
    void* memory = mmap(nullptr, sizeof(spool::Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (memory == MAP_FAILED) return;
    ledger = static_cast<spool::Ledger*>(memory);
    // The path that was given to exec, which is what the starter entered in the ledger.
    program = &ledger->program(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
    --program->unrecorded;
  }
};

// Never destroyed, since programs send until their last instruction.
const Link& link_to_recording() {
  static const Link* const link = new Link;
  return *link;
}

// execvp() hands a script without a #! line to the shell, after its starter has entered the script's name.
void stand_for_script(const Link& link, const char* script) {
  if (std::string_view{reinterpret_cast<const char*>(getauxval(AT_EXECFN))} != _PATH_BSHELL) return;
  spool::ProgramEntry& entry = link.ledger->program(script);
  if (entry.unrecorded <= 0) return;
  --entry.unrecorded;
  ++link.program->unrecorded;
}

// Before the program can change its environment, its user or its root.
[[gnu::constructor]] void join_recording(int count, char** arguments) {
  const int programs_errno = errno;
  if (const Link& link = link_to_recording(); link.ledger != nullptr && count > 1)
    stand_for_script(link, arguments[1]);
  errno = programs_errno;
}

}  // namespace

spool::Ledger* ledger() { return link_to_recording().ledger; }

const std::string& spool_folder() { return link_to_recording().folder; }

spool::ProgramEntry& this_program() { return *link_to_recording().program; }

}  // namespace impel

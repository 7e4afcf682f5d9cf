#include "workloads/record/spool_folder.h"

#include <fmt/core.h>

#include "workloads/base/input_error.h"

namespace impel {

// A process that becomes another user, as servers do, must still be able to make files. So the folder is open
// to anyone who knows its name, and lies inside one that nobody else can list.
SpoolFolder::SpoolFolder(std::uint64_t max_sends) {
  ledger_->limit = max_sends;
  try {
    create_directory(path_);
    permissions(path_, std::filesystem::perms{01733});
    ledger_.publish(path_ / spool::kLedgerName);
  } catch (const std::system_error& error) {
    throw InputError{fmt::format("cannot make a file in {}: {}; set TMPDIR to another folder",
                                 temporary_directory().native(), error.code().message())};
  }
}

}  // namespace impel

// This process's link to the recording that it is part of.
#pragma once

#include <string>

#include "workloads/record/spool.h"

namespace impel {

// Null outside `impel record`. The functions below are only for when it is not.
[[nodiscard]] spool::Ledger* ledger();

[[nodiscard]] const std::string& spool_folder();
[[nodiscard]] spool::ProgramEntry& this_program();

}  // namespace impel

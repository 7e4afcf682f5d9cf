// Reads commit information from the user's git checkout.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/model/origin.h"

namespace impel {

// Completes `commit`, or HEAD if there is none, from the checkout around the current folder. If there is a
// checkout and git cannot read it, `commit_error` says why.
void read_commit(Origin& origin);

// These commits and their ancestors, with parents before children. Commits that the checkout around `folder`
// lacks are left out.
[[nodiscard]] std::vector<std::string> history_of(std::span<const std::string> commits,
                                                  const std::string& folder);

}  // namespace impel

// What git says of the user's project.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/model/origin.h"

namespace impel {

// Completes `commit`, or HEAD if there is none, from the checkout around the current folder. If there is a
// checkout and git cannot read it, `commit_error` says why.
void read_commit(Origin& origin);

// These commits and their ancestors, each after its own, as far as a checkout around `folder` has them.
[[nodiscard]] std::vector<std::string> history_of(std::span<const std::string> commits,
                                                  const std::string& folder);

}  // namespace impel

#pragma once

#include <vector>

#include "workloads/model/result.h"

namespace impel {

// The ten with the most of `figure`, largest first. Those with none are left out.
[[nodiscard]] std::vector<ClassUsage> largest_classes(std::vector<ClassUsage> all,
                                                      std::uint64_t ClassUsage::* figure);

}  // namespace impel

// Making a user's program load Impel in place of the runtime that it was built for.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workloads/model/run_request.h"
#include "workloads/process/child.h"

namespace impel {

struct LinkedRuntime {
  std::string name;  // "libobjc.so.4" is GCC's, and "libobjc.so.4.6" is libobjc2's
  std::filesystem::path path;
};

// The Objective-C runtimes that the dynamic linker would load for a program, given its variables. None for a
// script.
[[nodiscard]] std::vector<LinkedRuntime> runtimes_loaded_by(const Launch& program);

// Gives `program` the variables that make it and its children load Impel with `choices`. An empty choice is
// left to our environment, and then to the runtime's default. Returns the options that will be in force.
// It starts two processes, so prepare a Launch once and copy it for each run. Throws InputError for a choice
// that the runtime refuses.
RuntimeOptions load_impel_in(Launch& program, const Runtime& impel, const RuntimeOptions& choices);

}  // namespace impel

#pragma once

#include <string>
#include <tuple>

#include "workloads/base/input_error.h"
#include "workloads/run/workload.h"

namespace impel {

inline Workload scenario(std::string text) { return workload_from_bytes(std::move(text), "my.toml"); }

// The message of the InputError that `attempt` throws.
std::string refusal(auto attempt) {
  try {
    std::ignore = attempt();
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was accepted";
}

}  // namespace impel

// Finding and reading workloads. Every function that makes one throws InputError.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/model/run_request.h"

namespace impel {

struct Scenario;

// The built-in scenarios, then the built-in traces.
[[nodiscard]] const std::vector<Workload>& builtin_workloads();

// Never looks at a file, so it suits a name that came over the network.
[[nodiscard]] Workload builtin_workload(std::string_view name);

// A built-in name, or else a file. Scenarios and traces are told apart by their content.
[[nodiscard]] Workload load_workload(std::string_view name_or_path);

// A file's content. `origin` is its name in messages, and its stem names a workload that has no name.
[[nodiscard]] Workload workload_from_bytes(std::string bytes, const std::filesystem::path& origin);

// A whole scenario as an object, with the keys of a scenario file.
[[nodiscard]] Workload workload_from_json(const nlohmann::json& scenario);

// For a trace, one that has nothing but senders.
[[nodiscard]] Scenario scenario_of(const Workload& workload);

// The scenario with these values of --set, which scenario/settings.h describes.
[[nodiscard]] Workload with_settings(Workload workload, const std::vector<std::string>& settings);

}  // namespace impel

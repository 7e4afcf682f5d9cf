// The worker's end of what workloads/run/job.h describes.
#pragma once

#include <string>
#include <utility>

#include "workloads/run/job.h"

namespace impel {

// The job, and the workload's content.
[[nodiscard]] std::pair<Job, std::string> receive_job();

void answer(const char* kind, const nlohmann::json& message);

// Ends the process without unwinding: threads may be stuck, and a runtime cannot be unloaded.
[[noreturn]] void answer_and_exit(const char* kind, const nlohmann::json& message);

[[nodiscard]] bool is_asked_to_stop();

}  // namespace impel

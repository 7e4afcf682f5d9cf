// The worker's end of what workloads/model/worker_protocol.h describes.
#pragma once

#include "workloads/input/json.h"
#include "workloads/model/run_request.h"

namespace impel {

[[nodiscard]] RunRequest receive_request();

// Waits for it. Ends the process if the supervisor wants no more of it.
[[nodiscard]] TurnOrder receive_turn_order();

void answer(const char* kind, const Json& message);

// Ends the process without unwinding: threads may be stuck, and a runtime cannot be unloaded.
[[noreturn]] void answer_and_exit(const char* kind, const Json& message);

[[nodiscard]] bool is_asked_to_stop();

}  // namespace impel

// A ramp in words, as tables and as curves.
#pragma once

#include "server/report/saved.h"
#include "workloads/ramp/ramp.h"

namespace impel {

// With each row's `answer`, and the `conclusion`.
[[nodiscard]] Ramp in_words(Ramp ramp);
// Those answers as one paragraph.
[[nodiscard]] Answer answer_of(const Ramp& worded);

// "20 k attaches per second", or "2 senders".
[[nodiscard]] std::string load_in_words(std::string_view role, double load);
// "attaches per second", or "senders".
[[nodiscard]] std::string unit_of_load(std::string_view role);

[[nodiscard]] Views views_of(Ramp ramp);

}  // namespace impel

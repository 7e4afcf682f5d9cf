#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "workloads/trace/trace.h"

namespace impel {

struct Recording {
  std::optional<Trace> trace;   // none if nothing was sent
  std::size_t processes = 0;    // that sent anything
  std::uint64_t forwarded = 0;  // sends that no class implements, which a trace leaves out
  bool reached_limit = false;
  bool out_of_space = false;
};

// Joins the spool files in `folder` into one trace, a process after another, up to `max_sends`.
[[nodiscard]] Recording read_spools(const std::filesystem::path& folder, std::uint64_t max_sends,
                                    std::string_view description);

}  // namespace impel

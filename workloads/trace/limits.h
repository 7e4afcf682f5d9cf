// The most that a trace may hold. docs/traces.md lists these.
#pragma once

#include <cstddef>

namespace impel::trace_limits {

inline constexpr std::size_t kSends = 100'000'000;
inline constexpr std::size_t kClasses = 1'000'000;
inline constexpr std::size_t kSelectors = 1'000'000;
inline constexpr std::size_t kMethods = 4'000'000;
inline constexpr std::size_t kMessages = 4'000'000;
inline constexpr std::size_t kDepth = 256;
inline constexpr std::size_t kNameBytes = 4096;
inline constexpr std::size_t kAllNameBytes = std::size_t{128} << 20;

}  // namespace impel::trace_limits

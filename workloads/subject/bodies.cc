#include "workloads/subject/bodies.h"

#include <utility>

namespace impel {
namespace {

// Like a compiled method, it carries no C++ type for a sanitizer to compare: in a trace it may be
// +initialize, which the runtime calls without its result.
template <std::uint32_t N>
[[clang::no_sanitize("function")]] std::uint32_t body(id, SEL) {
  return answer_of(N);
}

template <std::uint32_t... N>
constexpr std::array<Body, kMethodBodies> bodies(std::integer_sequence<std::uint32_t, N...>) {
  return {body<N>...};
}

}  // namespace

constinit const std::array<Body, kMethodBodies> kBodies =
    bodies(std::make_integer_sequence<std::uint32_t, kMethodBodies>{});

}  // namespace impel

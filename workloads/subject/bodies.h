// The method bodies. Each is a separate function, so that branch prediction is realistic, and each returns a
// number that identifies it, so that every send can be checked.
#pragma once

#include <objc/runtime.h>

#include <array>
#include <cstdint>

#include "workloads/scenario/scenario.h"

namespace impel {

using Body = std::uint32_t (*)(id, SEL);

inline constexpr char kBodyTypes[] = "I16@0:8";
extern const std::array<Body, kMethodBodies> kBodies;

// Never 0, which is what a send to nil gives.
constexpr std::uint32_t answer_of(std::uint32_t body) { return kMethodBodies + body; }

template <typename To, typename From>
To function_cast(From function) {
  return reinterpret_cast<To>(reinterpret_cast<void*>(function));
}

inline IMP implementation_of(std::uint32_t body) { return function_cast<IMP>(kBodies[body % kMethodBodies]); }

}  // namespace impel

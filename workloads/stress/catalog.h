// The stress scenarios, in the order of their turns. Each is set up in worker/races/.
#pragma once

#include <array>
#include <string_view>

namespace impel {

struct StressScenario {
  std::string_view name;
  std::string_view summary;
};

inline constexpr auto kStressScenarios = std::to_array<StressScenario>({
    {"growth", "Threads fill the same cold caches together"},
    {"reclamation", "New methods replace the tables that senders are reading"},
    {"overrides", "Methods are overridden ever closer to warm subclasses"},
    {"categories", "Categories replace instance and class methods"},
    {"compiled-categories", "Compiled categories arrive by dlopen"},
    {"swizzling", "Implementations are set, replaced and exchanged"},
    {"superclasses", "A class moves from one superclass to another"},
    {"initialize", "Threads race to send a class its first message"},
    {"disposal", "Subclasses come and go while their superclass changes"},
    {"associations", "Associated objects are read while they are replaced"},
    {"properties", "Atomic properties are read while they are replaced"},
    {"weak", "Weak references are loaded during the last release"},
    {"synchronized", "Threads contend for recursive and nested @synchronized"},
    {"threads", "Short-lived threads send, even as they exit"},
    {"signals", "A mix of the above, interrupted 10,000 times a second"},
    {"stops", "Threads are stopped at any instruction, and another must go on sending"},
    {"fork", "Children of a busy process use the runtime"},
});

}  // namespace impel

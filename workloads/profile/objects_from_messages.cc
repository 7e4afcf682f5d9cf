// Estimating objects where the runtime saw none made: in a trace, or under a root class that allocates by
// itself.
#include <set>

#include "workloads/profile/profile.h"

namespace impel {
namespace {

struct LifeMessages {
  std::uint64_t allocations = 0;
  std::int64_t deallocations = 0;
  bool has_own_allocator = false;
};

// Two programs may give a pair of names opposite places, so the walk is bounded.
std::string root_of(std::string cls, const Superclasses& superclasses) {
  for (std::size_t steps = 0; steps < superclasses.size() && superclasses.contains(cls); ++steps)
    cls = superclasses.at(cls);
  return cls;
}

std::map<std::string, LifeMessages> life_messages_in(const Profile& profile,
                                                     const Superclasses& superclasses) {
  std::map<std::string, LifeMessages> classes;
  for (const ProfiledMessage& message : profile.messages) {
    const auto above_method = superclasses.find(message.implementer.value_or(message.cls));
    if (message.class_method &&
        (message.selector == "alloc" || message.selector == "allocWithZone:" || message.selector == "new")) {
      // Each of these usually sends the next, so the most sent stands for all three.
      LifeMessages& life = classes[message.cls];
      life.allocations = std::max(life.allocations, message.sends);
      life.has_own_allocator |= message.selector != "new" && above_method != superclasses.end();
    } else if (!message.class_method && message.selector == "dealloc") {
      // The method sends it on to its superclass, which is not another object's end.
      const auto sends = static_cast<std::int64_t>(message.sends);
      classes[message.cls].deallocations += sends;
      if (above_method != superclasses.end()) classes[above_method->second].deallocations -= sends;
    }
  }
  return classes;
}

}  // namespace

void count_objects_from_messages(Profile& profile, const Superclasses& superclasses) {
  std::set<std::string> counted_roots, with_subclasses;
  for (const ObjectCount& count : profile.objects) counted_roots.insert(root_of(count.cls, superclasses));
  for (const auto& [cls, superclass] : superclasses) with_subclasses.insert(superclass);
  for (const auto& [cls, life] : life_messages_in(profile, superclasses)) {
    // A class such as NSString hands out instances of its subclasses, so its own count would look like a
    // leak.
    const bool is_cluster = life.has_own_allocator && with_subclasses.contains(cls);
    if (life.allocations == 0 || is_cluster || counted_roots.contains(root_of(cls, superclasses))) continue;
    const auto ended =
        std::min<std::uint64_t>(std::max<std::int64_t>(life.deallocations, 0), life.allocations);
    profile.objects.push_back({cls, life.allocations, life.allocations - ended, CountedFrom::messages});
  }
}

}  // namespace impel

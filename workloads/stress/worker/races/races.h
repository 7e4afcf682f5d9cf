// What scenarios are made of. Each function adds threads to a round, with whatever they race over.
#pragma once

#include "workloads/stress/worker/class_tree.h"
#include "workloads/stress/worker/tracked_objects.h"

namespace impel {

// `scenario` is its place in kStressScenarios.
void set_up_scenario(std::size_t scenario, Round& round);

// methods.cc
void add_senders(Round& round, const ClassTree& tree);
void add_cache_fillers(Round& round, const ClassTree& tree);
void add_method_adder(Round& round, const ClassTree& tree);
void add_overrider(Round& round, ClassTree& tree);
void add_attacher(Round& round, ClassTree& tree);
void add_swizzler(Round& round, ClassTree& tree);
// The group's next version, as a category if the runtime can make one.
void attach_next_version(Class cls, MethodGroup& group);

void add_image_loader(Round& round, ClassTree& tree);  // compiled_categories.cc
void add_method_wrapper(Round& round);                 // wrapping.cc
void add_initializers(Round& round);                   // initialize.cc

// classes.cc
void add_reparenter(Round& round, ClassTree& tree);
void add_class_makers(Round& round, const ClassTree& tree);

// values.cc
void add_associators(Round& round, TrackedObjects& tracked);
void add_property_users(Round& round, TrackedObjects& tracked);
// Gives a new object associations of every policy, checks them, and lets it die.
void use_private_associations(TrackedObjects& tracked, Random& random);

void add_key_changers(Round& round, TrackedObjects& tracked);    // association_keys.cc
void add_weak_referrers(Round& round, TrackedObjects& tracked);  // weak.cc
void add_self_counting_referrers(Round& round);                  // self_counting.cc
void add_synchronizers(Round& round, const ClassTree& tree);     // synchronized.cc
void add_stops(Round& round, const ClassTree& tree);             // stops.cc

// process.cc. `tracked` is null if the runtime does not count references.
void add_thread_starters(Round& round, const ClassTree& tree, TrackedObjects* tracked);
void add_forker(Round& round, const ClassTree& tree, TrackedObjects* tracked);

}  // namespace impel

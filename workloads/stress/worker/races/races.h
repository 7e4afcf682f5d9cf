// What scenarios are made of. Each function adds threads to a round, with whatever they race over.
#pragma once

#include "workloads/stress/worker/family.h"
#include "workloads/stress/worker/mortals.h"

namespace impel {

// `scenario` is its place in kStressScenarios.
void stage_scenario(std::size_t scenario, Round& round);

// methods.cc
void add_senders(Round& round, const Family& family);
void add_cache_fillers(Round& round, const Family& family);
void add_method_adder(Round& round, const Family& family);
void add_overrider(Round& round, Family& family);
void add_attacher(Round& round, Family& family);
void add_swizzler(Round& round, Family& family);
// The lane's next version, as a category if the runtime can make one.
void attach_next_version(Class cls, Lane& lane);

void add_image_loader(Round& round, Family& family);  // compiled_categories.cc
void add_initializers(Round& round);                  // initialize.cc

// classes.cc
void add_reparenter(Round& round, Family& family);
void add_class_makers(Round& round, const Family& family);

// values.cc
void add_associators(Round& round, Mortals& mortals);
void add_property_users(Round& round, Mortals& mortals);
// Gives a new object associations of every policy, checks them, and lets it die.
void use_private_associations(Mortals& mortals, Random& random);

void add_weak_referrers(Round& round, Mortals& mortals);     // weak.cc
void add_synchronizers(Round& round, const Family& family);  // synchronized.cc

// process.cc. `mortals` is null if the runtime does not count references.
void add_thread_starters(Round& round, const Family& family, Mortals* mortals);
void add_forker(Round& round, const Family& family, Mortals* mortals);

}  // namespace impel

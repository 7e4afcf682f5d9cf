// From a class, a selector and a return address to the numbers under which that send is counted. Finding
// those takes microseconds, so each process remembers them in a table, which the assembly reads too. Readers
// and writers take no lock.
// 1. A site's class is stored last, and read first. The rest does not change while that class exists.
// 2. Any site may be forgotten, since its numbers can be found again. A table that fills is replaced by an
// empty,
//    larger one, and is never freed.
#pragma once

#include "profile/sends_file.h"

namespace impel {

struct Site {
  std::atomic<uintptr_t> cls;  // 0 if the site has never been used
  uintptr_t caller;            // a return address, or a shared::Source::Other
  uint32_t selector_key;
  shared::Number edge;
  shared::Number message;
  // When the low bits of its counter equal these, the assembly sets the flag, and leaves the send to C++ to
  // time.
  uint16_t sample_at;
  std::atomic<bool> is_sample;
};

// The sites follow.
struct alignas(64) SiteTable {
  uint32_t mask;  // of a site's distance in bytes from the first
  std::atomic<uint32_t> used;

  Site& at(uint32_t distance) { return reinterpret_cast<Site*>(this + 1)[(distance & mask) / sizeof(Site)]; }
};

struct FoundSite {
  shared::Number edge;
  shared::Number message;
  Site* known;  // null if the numbers had to be found afresh
};

void start_sites();

// `selector` is null for an event that counts objects.
FoundSite find_site(Class cls, const objc_selector* selector, uintptr_t caller);
// Null if the table does not have it. It reads nothing at the class's address.
Site* known_site(const void* cls, const objc_selector* selector, uintptr_t caller);

// For a class that is being disposed of, whose address may come to mean another.
void forget_sites_of(Class cls);

}  // namespace impel

extern "C" __attribute__((visibility("hidden"))) std::atomic<impel::SiteTable*> impel_sites;

#include "profile/sites.h"

#include <sys/mman.h>

#include "base/fatal.h"
#include "base/saved_errno.h"
#include "profile/addresses.h"

constinit std::atomic<impel::SiteTable*> impel_sites{nullptr};

namespace impel {
namespace {

static_assert(sizeof(Site) == IMPEL_SITE_BYTES && sizeof(SiteTable) == IMPEL_FIRST_SITE);
static_assert(offsetof(SiteTable, mask) == 0 && offsetof(Site, cls) == IMPEL_SITE_CLASS);
static_assert(offsetof(Site, caller) == IMPEL_SITE_CALLER && offsetof(Site, selector_key) == IMPEL_SITE_KEY);
static_assert(offsetof(Site, edge) == IMPEL_SITE_EDGE && offsetof(Site, sample_at) == IMPEL_SITE_SAMPLE_AT);
static_assert(offsetof(Site, is_sample) == IMPEL_SITE_IS_SAMPLE);
static_assert(offsetof(objc_selector, key) == IMPEL_SELECTOR_KEY);

// In place of a class. A search goes on past either.
constexpr uintptr_t kBeingWritten = 1, kForgotten = 2;
// The hash has no bits for more.
constexpr size_t kFewestSites = 1 << 11, kMostSites = 1 << 19;

size_t sites_in(const SiteTable& table) { return table.mask / sizeof(Site) + 1; }

// As in dispatch/counted_hit_x86_64.inc.
uint32_t first_distance(const void* cls, const objc_selector* selector, uintptr_t caller) {
  const uint32_t sum = reinterpret_cast<uintptr_t>(cls) + caller + (selector != nullptr ? selector->hash : 0);
  return (sum * IMPEL_SITE_MULTIPLIER >> IMPEL_HASH_SHIFT) + sizeof(Site);
}

void replace_sites(SiteTable* old, size_t sites) {
  const size_t bytes = sizeof(SiteTable) + sites * sizeof(Site);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fatal("out of memory");
  auto* table = new (memory) SiteTable{static_cast<uint32_t>((sites - 1) * sizeof(Site)), 0};
  if (!impel_sites.compare_exchange_strong(old, table)) munmap(memory, bytes);
}

// A table is kept sparse, because a collision costs the program a mispredicted branch at every send.
void remember_site(Class cls, const objc_selector* selector, uintptr_t caller, const FoundSite& found) {
  SiteTable& table = *impel_sites.load();
  const size_t sites = sites_in(table);
  if (sites < kMostSites && table.used >= sites / 4) return replace_sites(&table, 4 * sites);
  for (uint32_t distance = first_distance(cls, selector, caller);; distance += sizeof(Site)) {
    Site& site = table.at(distance);
    uintptr_t state = site.cls.load();
    if (state == 0 && table.used >= sites / 2) return;
    if ((state != 0 && state != kForgotten) || !site.cls.compare_exchange_strong(state, kBeingWritten))
      continue;
    if (state == 0) ++table.used;
    site.caller = caller;
    site.selector_key = selector != nullptr ? selector->key : 0;
    site.edge = found.edge;
    site.message = found.message;
    // Sites start at different places in the cycle, or one with few sends would never be timed.
    site.sample_at = distance / sizeof(Site);
    return site.cls.store(reinterpret_cast<uintptr_t>(cls), std::memory_order_release);
  }
}

__attribute__((noinline)) FoundSite add_site(Class cls, const objc_selector* selector, uintptr_t caller) {
  const SavedErrno saved;
  const IgnoredAccesses ignored;
  const shared::Source source = caller < shared::Source::kEnd
                                    ? shared::Source{.number = static_cast<shared::Number>(caller)}
                                    : caller_at(reinterpret_cast<const void*>(caller));
  FoundSite found{.message = number_of_message(number_of_class(cls), cls->has(kMeta), selector)};
  if (found.message != 0) found.edge = sends_file.sends->edges.number_of(found.message, source.pack());
  if (found.edge >= shared::kEdges) found.edge = 0;
  remember_site(cls, selector, caller, found);
  return found;
}

}  // namespace

void start_sites() { replace_sites(nullptr, kFewestSites); }

Site* known_site(const void* cls, const objc_selector* selector, uintptr_t caller) {
  SiteTable& table = *impel_sites.load(std::memory_order_acquire);
  const uint32_t key = selector != nullptr ? selector->key : 0;
  for (uint32_t distance = first_distance(cls, selector, caller);; distance += sizeof(Site)) {
    Site& site = table.at(distance);
    const uintptr_t there = site.cls.load(std::memory_order_acquire);
    if (there == 0) return nullptr;
    if (there == reinterpret_cast<uintptr_t>(cls) && site.caller == caller && site.selector_key == key)
      return &site;
  }
}

FoundSite find_site(Class cls, const objc_selector* selector, uintptr_t caller) {
  Site* site = known_site(cls, selector, caller);
  return site != nullptr ? FoundSite{site->edge, site->message, site} : add_site(cls, selector, caller);
}

void forget_sites_of(Class cls) {
  SiteTable& table = *impel_sites.load();
  for (Site& site : std::span{&table.at(0), sites_in(table)}) {
    if (site.cls.load(std::memory_order_relaxed) == reinterpret_cast<uintptr_t>(cls)) site.cls = kForgotten;
  }
}

}  // namespace impel

#include "cache/loaded_policy.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <bit>
#include <memory>
#include <stdexcept>

#include "base/fatal.h"

namespace impel {
namespace {

static_assert(IMPEL_MOST_SLOTS == Table::kMostSlots);

struct LoadedPolicy {
  Policy policy;
  std::string path;
  std::string parameter_names;
  const LoadedPolicy* earlier;
};

const LoadedPolicy* loaded_policies IMPEL_GUARDED_BY(classes_lock()) = nullptr;
constinit std::atomic<impel_policy_error_handler> policy_error_handler{nullptr};

struct PublicView : impel_cache {
  Table table;
};

uint32_t count_collisions(const impel_cache* cache, uint32_t slots, uint32_t seed) {
  if (!std::has_single_bit(slots) || slots > Table::kMostArrangedSlots ||
      cache->entries >= Table::kMostArrangedSlots)
    return UINT32_MAX;
  seed &= INT32_MAX;  // the highest bit changes no multiplier
  return static_cast<const PublicView*>(cache)->table.arrange(slots, cache->hash, seed, seed + 1).displaced;
}

// Null if the decision can be carried out.
const char* broken_rule(int action, uint32_t slots, const CacheView& cache) {
  if (action < IMPEL_ADD || action > IMPEL_DROP_ENTRIES) return "there is no such action";
  if (action == IMPEL_ADD && cache.entries >= cache.slots) return "a full table must grow, evict or drop";
  if (action == IMPEL_ADD || action == IMPEL_EVICT_ONE) return nullptr;
  if (!std::has_single_bit(slots)) return "the slots must be a power of two";
  if (slots < cache.slots) return "a table cannot shrink";
  if (slots > Table::kMostSlots) return "that is more than IMPEL_MOST_SLOTS";
  return action == IMPEL_KEEP_ENTRIES && cache.entries >= slots ? "the new entry would have no slot"
                                                                : nullptr;
}

[[noreturn]] void report_nonsense(int action, uint32_t slots, const CacheView& cache, const char* rule) {
  using std::to_string;
  const std::string decision =
      action == IMPEL_ADD            ? "IMPEL_ADD"
      : action == IMPEL_KEEP_ENTRIES ? "IMPEL_KEEP_ENTRIES in " + to_string(slots) + " slots"
      : action == IMPEL_DROP_ENTRIES ? "IMPEL_DROP_ENTRIES for " + to_string(slots) + " slots"
                                     : "action " + to_string(action);
  const std::string sentence = "it decided on " + decision + " when a table had " + to_string(cache.entries) +
                               " entries in " + to_string(cache.slots) + " slots, but " + rule;
  if (const auto handler = policy_error_handler.load()) handler(sentence.c_str());
  fatal("policy %s: %s", current_policy().spelling, sentence.c_str());
}

Decision ask_loaded_policy(const CacheView& cache, const Parameters& parameters) {
  const PublicView view{{cache.slots, cache.entries, cache.times_full, cache.hash, cache.table.seed(),
                         cache.table.home_is_taken(cache.hash), &cache.memory, count_collisions},
                        cache.table};
  // C lets an enumeration hold any number, and C++ does not.
  const auto [action, slots, seed] =
      std::bit_cast<std::array<uint32_t, 3>>(parameters.loaded->decide(&view, parameters.own.data()));
  if (const char* rule = broken_rule(static_cast<int>(action), slots, cache))
    report_nonsense(static_cast<int>(action), slots, cache, rule);
  return {static_cast<Decision::Action>(action), slots, seed};
}

std::string checked_parameter_names(const impel_policy& theirs) {
  std::string names = "initial";
  bool has_ended = false;
  for (const auto& [name, usual, least, most] : theirs.parameters) {
    has_ended |= name == nullptr;
    if (name == nullptr) continue;
    const std::string word = name;
    const auto refusal = [&](const char* why) {
      return std::invalid_argument("its parameter '" + word + "' " + why);
    };
    if (has_ended) throw refusal("follows one without a name");
    if (word.empty() || word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != word.npos)
      throw refusal("must be named with lower-case letters, digits and underscores");
    if (word == "initial") throw refusal("is one that every policy has already; set .initial instead");
    if ((" " + names + " ").find(" " + word + " ") != names.npos) throw refusal("is declared twice");
    if ((least != 0 || most != 0) && !(usual >= least && usual <= most))
      throw refusal("has a usual value that is not between its least and its most");
    names += " " + word;
  }
  return names;
}

const impel_policy& open_policy(const std::string& path) {
  if (getauxval(AT_SECURE) != 0)
    throw std::invalid_argument("a set-user-ID or otherwise privileged program loads no policy from a file");
  if (path.ends_with(".c"))
    throw std::invalid_argument(
        "that is a source file; build it with: cc -shared -fPIC -O2 "
        "$(pkg-config --cflags-only-I impel) -o policy.so " +
        path);
  void* library = dlopen(((path.find('/') == path.npos ? "./" : "") + path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::invalid_argument(dlerror());
  const auto* theirs = static_cast<const impel_policy*>(dlsym(library, "impel_cache_policy"));
  if (theirs == nullptr)
    throw std::invalid_argument("it does not define impel_cache_policy, which <impel/policy.h> describes");
  if (theirs->version == 0) throw std::invalid_argument("its .version must be set to IMPEL_POLICY_VERSION");
  if (theirs->version > IMPEL_POLICY_VERSION) {
    throw std::invalid_argument("it is for version " + std::to_string(theirs->version) +
                                " of <impel/policy.h>, and this Impel knows only up to " +
                                std::to_string(IMPEL_POLICY_VERSION));
  }
  if (theirs->decide == nullptr) throw std::invalid_argument("its .decide is not set");
  if (std::popcount(theirs->initial) > 1 || theirs->initial > Table::kMostSlots)
    throw std::invalid_argument("its .initial must be a power of two up to IMPEL_MOST_SLOTS");
  return *theirs;
}

}  // namespace

const Policy& load_policy(const std::string& path) {
  const impel_policy& theirs = open_policy(path);
  const std::string names = checked_parameter_names(theirs);
  Guard guard{classes_lock()};
  for (const LoadedPolicy* known = loaded_policies; known != nullptr; known = known->earlier) {
    if (known->path == path) return known->policy;
  }
  auto* added = new LoadedPolicy{{}, path, names, loaded_policies};
  added->policy = {.name = added->path.c_str(),
                   .summary = theirs.summary != nullptr ? theirs.summary : "",
                   .parameters = added->parameter_names.c_str(),
                   .defaults = {.loaded = &theirs},
                   .decide = ask_loaded_policy};
  if (theirs.initial != 0) added->policy.defaults.initial = theirs.initial;
  std::ranges::transform(theirs.parameters, added->policy.defaults.own.begin(), &impel_parameter::usual);
  loaded_policies = added;
  return added->policy;
}

void set_policy_error_handler(impel_policy_error_handler handler) { policy_error_handler.store(handler); }

}  // namespace impel

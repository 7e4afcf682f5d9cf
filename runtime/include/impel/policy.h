// Writing a cache growth policy of your own.
//
// Each class has a table of the methods that it has been sent. A policy is asked what to do with that table
// before each new entry, unless the table is empty. It is one C file that defines `impel_cache_policy`:
//
//   impel compare unar --policies adaptive,./mine.c
//
// 1. It must read no clock, address or unseeded random number, so that its counts repeat on every run.
// 2. It runs under the class's cache lock, so it must not call the runtime or send a message.
// 3. Several threads may be in it at once, for different classes. Keep what it remembers in `memory`.
#ifndef IMPEL_POLICY_H
#define IMPEL_POLICY_H

#include <impel/export.h>
#include <stdbool.h>
#include <stdint.h>

// A policy that was built for one version of this header loads in every later Impel.
#define IMPEL_POLICY_VERSION 1
#define IMPEL_MOST_PARAMETERS 8
#define IMPEL_MOST_SLOTS (1U << 21)

// The table that an entry is about to join. An entry belongs in its home slot, which its hash and the table's
// seed choose. If that is taken, it goes in the next free one, and every send of it examines more slots.
typedef struct impel_cache {
  uint32_t slots;       // a power of two; a slot takes 8 bytes
  uint32_t entries;     // without the new one
  uint32_t times_full;  // how often the answer for this class was not IMPEL_ADD, modulo 256
  uint32_t hash;        // of the new entry's selector
  uint32_t seed;
  bool home_is_taken;  // the new entry's
  uint32_t* memory;    // yours, one word for each class; 0 at first

  // How many entries, the new one included, would find their home taken in a table of this size and seed.
  // UINT32_MAX unless `slots` is a power of two up to 512, and the table holds fewer than 512 entries.
  uint32_t (*collisions)(const struct impel_cache* cache, uint32_t slots, uint32_t seed);
} impel_cache;

typedef enum impel_action {
  IMPEL_ADD,           // leave the table as it is; it must have a free slot
  IMPEL_EVICT_ONE,     // remove the first entry at or after the new one's home
  IMPEL_KEEP_ENTRIES,  // copy the entries to a new table, which must have room for one more
  IMPEL_DROP_ENTRIES,  // start a new, empty table
} impel_action;

// What to do before the new entry is added. A decision that breaks a rule here ends the program with a
// message.
typedef struct impel_decision {
  impel_action action;
  uint32_t slots;  // of a new table: a power of two, from the present number up to IMPEL_MOST_SLOTS
  uint32_t seed;   // of a new table: any number
} impel_decision;

// A number that users can set, as in ./mine.c:fill=0.5.
typedef struct impel_parameter {
  const char* name;  // lower-case letters, digits and underscores
  double usual;      // its value if it is not set
  double least;      // a value outside these two is refused; leave both 0 to allow any
  double most;
} impel_parameter;

// Define one of these as `const impel_policy impel_cache_policy`. In C++, or with -fvisibility=hidden, put
// IMPEL_API before it.
typedef struct impel_policy {
  uint32_t version;     // IMPEL_POLICY_VERSION
  const char* summary;  // one line; may be null
  // The slots of a class's first table: a power of two, or 0 for 4. Users can set it as `initial`.
  uint32_t initial;
  impel_parameter parameters[IMPEL_MOST_PARAMETERS];
  // `values` holds the parameters' values, in their order above.
  impel_decision (*decide)(const impel_cache* cache, const double* values);
} impel_policy;

#endif

// What the method caches have done, and what they hold. Hits are not counted: hits = sends - misses.
// Structures only ever grow at the end; pass sizeof, and fields that the library lacks are zeroed.
#ifndef IMPEL_STATISTICS_H
#define IMPEL_STATISTICS_H

#include <impel/export.h>
#include <stddef.h>
#include <stdint.h>

struct objc_class;
struct objc_selector;

#define IMPEL_PROBE_LENGTHS 8

typedef struct impel_statistics {
  uint64_t misses;         // sends and lookups that searched the method lists
  uint64_t growths;        // tables replaced by a larger one
  uint64_t flushes;        // tables emptied or trimmed, by a change to methods or by the policy
  uint64_t evictions;      // entries removed one by one, likewise
  uint64_t live_tables;    // tables that classes use now
  uint64_t live_bytes;     // their size, as requested from the allocator
  uint64_t retired;        // tables ever replaced, or given up by a disposed class
  uint64_t freed;          // those of them that have been freed
  uint64_t retired_bytes;  // size of the rest, which wait for a grace period
  uint64_t grace_periods;
  // Fills by how many slots a send must examine to find the new entry: 1, ..., 8 or more.
  uint64_t probe_lengths[IMPEL_PROBE_LENGTHS];
} impel_statistics;

// One cache. A class and its metaclass each have their own.
typedef struct impel_class_statistics {
  uint64_t misses;
  uint64_t slots;
  uint64_t entries;
  uint64_t bytes;
} impel_class_statistics;

// Totals for the process. Cheap, and safe beside any other call.
IMPEL_API void impel_get_statistics(impel_statistics* statistics, size_t size);

// The same for one class. A null class gives zeros.
IMPEL_API void impel_get_class_statistics(struct objc_class* cls, impel_class_statistics* statistics,
                                          size_t size);

// Each miss has one cause. A policy can avoid only the second and the third.
typedef struct impel_miss_causes {
  uint64_t first_use;          // the class had never been sent this selector
  uint64_t dropped_by_growth;  // the policy had emptied the table, usually as it grew
  uint64_t evicted;            // the policy had removed this entry to make room
  uint64_t invalidated;        // a change to methods had made the entry wrong, or had flushed the cache
  uint64_t
      not_cacheable;  // the last answer could not be kept, as during +initialize or another thread's miss
  // The size of the smallest tables that would never have had to give up an entry.
  uint64_t bytes_for_every_entry;
} impel_miss_causes;

// From now on, remembers every selector that every class is sent. That slows misses and takes memory, and
// cannot be turned off. Call it before the first send.
IMPEL_API void impel_start_counting_miss_causes(void);

// Totals since that call, or zeros without it.
IMPEL_API void impel_get_miss_causes(impel_miss_causes* causes, size_t size);

// How many slots a send of `selector` to an instance of `cls` would examine now, whether it hits or
// misses. Changes nothing.
IMPEL_API unsigned impel_probe_length(struct objc_class* cls, const struct objc_selector* selector);

// Called after each grace period with the time from the oldest retirement of its batch until the batch could
// be freed. It runs on whichever thread reclaimed, which may be in the middle of a send, one call at a time
// and with none of the runtime's locks held. It may call the runtime, but must return. Nothing more is
// freed until it returns. Setting an observer waits for a call of the old one on another thread to end.
typedef void (*impel_grace_period_observer)(uint64_t nanoseconds, void* context);
// Sets that observer, which is given `context`. Null removes it.
IMPEL_API void impel_set_grace_period_observer(impel_grace_period_observer observer, void* context);

// Frees what has been retired and that no reader can still see. Never waits for a reader. The runtime does
// this by itself, a batch at a time; a caller who wants the last, partial batch freed calls this.
IMPEL_API void impel_reclaim(void);

#endif

// The choices that Impel offers: cache growth policy, invalidation, association table and reclamation.
#ifndef IMPEL_OPTIONS_H
#define IMPEL_OPTIONS_H

#include <impel/export.h>
#include <stdbool.h>
#include <stddef.h>

// Each option is first read from the environment variable named here; a bad value there ends the program.
typedef enum impel_option {
  // IMPEL_CACHE_POLICY: a name, then any parameters, as in "rehash:initial=8:fill=0.5". In place of a name
  // it takes the path of a library built from <impel/policy.h>, except in a set-user-ID program. May change
  // at
  // any time, and then applies to each cache from its next fill.
  IMPEL_OPTION_POLICY,
  // IMPEL_INVALIDATION: "selective" or "flush". May change at any time.
  IMPEL_OPTION_INVALIDATION,
  // IMPEL_ASSOCIATIONS: where associated objects are kept. May change only while there are none.
  IMPEL_OPTION_ASSOCIATIONS,
  // IMPEL_RCU: "rseq" or "epoch". Cannot be set after start-up. It is "epoch" without support from the
  // kernel and the C library, and becomes "epoch" if membarrier starts to fail.
  IMPEL_OPTION_RCU,
} impel_option;

typedef struct impel_choice {
  const char* name;
  const char* summary;     // one line
  const char* parameters;  // names, separated by spaces; may be empty
} impel_choice;

// Describes an option's values, from index 0, which is the default. False when `index` is past the last.
IMPEL_API bool impel_get_choice(impel_option option, size_t index, impel_choice* choice);

// Describes the policy in force. True if it was loaded from a file, whose path is then its name.
IMPEL_API bool impel_describe_policy(impel_choice* choice);

// Hears of a decision that a loaded policy must not make, just before the program aborts. It runs under a
// cache's lock, so it must not call the runtime. Null removes it.
typedef void (*impel_policy_error_handler)(const char* sentence);
// Sets that handler.
IMPEL_API void impel_set_policy_error_handler(impel_policy_error_handler handler);

// Letter case and spaces around names do not matter, but a path is taken as it is. On failure nothing
// changes, and `error`, if not null, receives a sentence that names the cause.
IMPEL_API bool impel_set_option(impel_option option, const char* value, char* error, size_t error_size);

// The value in force, spelled one way: lower case, and parameters in a fixed order. Valid for ever.
IMPEL_API const char* impel_get_option(impel_option option);

// The library's version, such as "0.3.0".
IMPEL_API const char* impel_version(void);

#endif

/* The method cache's protocol: publish, fill, invalidate and reclaim. runtime/cache/cache.cc describes it.
   There is one selector, and a method is the number of the change that added it. Each -DNO_... removes one
   safeguard, and -DEPOCH chooses epochs over restartable sequences. Memory is sequentially consistent here.
   With -DSTOPS, any one thread may stop for good at any point, and every other sender must still finish. */

#define SENDERS 2
#ifdef STOPS
#define SENDS 1
#define UNLESS_STOPPED provided (victim != _pid)
#else
#define SENDS 2
#define UNLESS_STOPPED
#endif
#define CHANGES 1

#define CLASS 0
#define SUBCLASS 1
#define METACLASS 2
#define CACHES 3
#define NONE 9

/* A class starts with a small table, and may outgrow it once. */
#define SMALL 0
#define LARGE 1
#define TABLE(cache, size) (2 * (cache) + (size))

byte published;        /* objc_method_cache_version */
byte returned;         /* the last change that has returned to its caller */
byte linked[2];        /* the newest method list of the class, and of the metaclass */
byte changed_in[CACHES];
bool locked[CACHES];
bit slots[CACHES];     /* which table the class points at */
bit mask[CACHES];      /* which table its mask suits */
byte entry[2 * CACHES] = NONE;
bool retired[CACHES];  /* these two are of the small table */
bool freed[CACHES];

byte epoch = 1;
byte reader[SENDERS];  /* its epoch, or 1 inside a restartable sequence; otherwise 0 */
bool aborted[SENDERS];

byte victim = NONE;
bool has_sent_all[SENDERS];

inline lock(cache) { atomic { !locked[cache] -> locked[cache] = true } }
inline unlock(cache) { locked[cache] = false }

inline begin_section() {
#ifdef EPOCH
  scratch = epoch;
  d_step { reader[me] = scratch; scratch = 0 }
#else
  reader[me] = 1
#endif
}

/* A signal handler sends in the middle of a probe. The kernel aborts a sequence; an epoch must be left as it is. */
inline maybe_interrupt() {
  if
#ifndef EPOCH
  :: aborted[me] = true
#endif
#ifdef NO_NESTED_SECTIONS
  :: reader[me] = 0
#endif
  :: skip
  fi
}

inline probe() {
#ifdef NO_LOAD_INSIDE_SECTION
  my_mask = mask[cache];
  table = slots[cache];
  begin_section();
#else
  begin_section();
  my_mask = mask[cache];
  table = slots[cache];
#endif
#ifdef STOPS
  maybe_interrupt();
#endif
  d_step {
    if
    :: aborted[me] -> answer = NONE
    :: else ->
      assert(table == LARGE || !freed[cache]);
      assert(my_mask <= table);
      answer = entry[TABLE(cache, table)]
    fi;
    reader[me] = 0; aborted[me] = false; my_mask = 0; table = 0
  }
}

inline search() {
  version = published;
#ifdef NO_VERSIONED_LISTS
  answer = linked[cache == METACLASS]
#else
  answer = (linked[cache == METACLASS] > version -> version : linked[cache == METACLASS])
#endif
}

inline grow() {
  entry[TABLE(cache, LARGE)] = entry[TABLE(cache, SMALL)];
#ifdef NO_RETIRE_AFTER_UNLINK
  retired[cache] = true;
#endif
#ifdef NO_SLOTS_BEFORE_MASK
  mask[cache] = LARGE;
  slots[cache] = LARGE;
#else
  slots[cache] = LARGE;
  mask[cache] = LARGE;
#endif
  retired[cache] = true
}

#ifdef NO_STAMP_CHECK
#define IS_CURRENT true
#else
#define IS_CURRENT (changed_in[cache] <= version)
#endif

inline fill() {
  if
  :: entry[TABLE(cache, slots[cache])] == NONE && IS_CURRENT ->
    if
    :: cache == CLASS && slots[cache] == SMALL -> grow()
    :: skip
    fi;
    entry[TABLE(cache, slots[cache])] = answer
  :: else
  fi
}

/* Filling is optional, so a miss that finds the lock taken goes without. */
inline try_to_fill() {
#ifdef NO_CACHE_LOCK
  fill();
#else
  if
  :: lock(cache); fill(); unlock(cache)
#ifndef NO_GIVING_UP_ON_LOCK
  :: locked[cache]
#endif
  fi;
#endif
  version = 0
}

active [SENDERS] proctype sender() UNLESS_STOPPED {
  byte me = _pid, sends, cache, oldest, answer, version, scratch;
  bit my_mask, table;
  do
  :: sends < SENDS ->
    atomic {
      if
      :: cache = CLASS
      :: cache = SUBCLASS
      :: cache = METACLASS
      fi;
      oldest = (returned > oldest -> returned : oldest)
    }
    probe();
    if
    :: answer == NONE -> search(); try_to_fill()
    :: else
    fi;
    /* The guarantee: no older than a change that had returned, nor than one this thread has seen any part of. */
    d_step { assert(answer >= oldest); oldest = answer; answer = 0; cache = 0; sends++ }
  :: else -> has_sent_all[me] = true; break
  od
}

inline invalidate(cache) {
  lock(cache);
  changed_in[cache] = change;
#ifndef NO_REMOVAL
  entry[TABLE(cache, slots[cache])] = NONE;
#endif
  unlock(cache)
}

/* Attaches categories, each with an instance method and a class method. */
active proctype writer() UNLESS_STOPPED {
  byte change;
  for (change : 1 .. CHANGES) {
    linked[0] = change;
    invalidate(CLASS);
#ifndef NO_SUBCLASS_INVALIDATION
    invalidate(SUBCLASS);
#endif
#ifdef NO_SINGLE_PUBLICATION
    published = change;
#endif
    linked[1] = change;
    invalidate(METACLASS);
    published = change;
    returned = change
  }
}

active proctype reclaimer() UNLESS_STOPPED {
  byte other;
end:
  retired[CLASS];
  epoch++;
#ifndef NO_GRACE_PERIOD
  for (other : 0 .. SENDERS - 1) {
#ifdef EPOCH
    reader[other] == 0 || reader[other] >= epoch
#else
    aborted[other] = (reader[other] != 0)  /* membarrier */
#endif
  }
#endif
  freed[CLASS] = true
}

#ifdef STOPS
/* The writer and the reclaimer may be left waiting, so this is checked in place of the end states. */
active proctype stopper() {
  byte chosen;
  atomic { select (chosen : 0 .. SENDERS + 1); victim = chosen; chosen = 0 }
  timeout -> assert((has_sent_all[0] || victim == 0) && (has_sent_all[1] || victim == 1))
}
#endif

/* No waiter is left asleep: the locks of runtime/base/locks.cc or, with -DMONITOR, the monitors of monitor.cc.
   Nothing here has a timer, so a lost wake-up ends in a state from which some thread cannot finish. Each -DNO_...
   removes one safeguard. Memory is sequentially consistent, so a missing fence is written as a swap of two steps. */

#define THREADS 3
#define NOBODY 9

byte inside;

inline critical_section() {
  d_step { inside++; assert(inside == 1) }
  inside--
}

#ifndef MONITOR

#define VISITS 2
#define FREE 0
#define HELD 1
#define AWAITED 2

byte state;
bool asleep[THREADS];

/* A signal may end the sleep early. */
inline futex_wait() {
  atomic {
    if
    :: state == AWAITED -> asleep[_pid] = true
    :: skip
    fi
  }
  !asleep[_pid]
}

inline futex_wake_one() {
  atomic {
    if
    :: asleep[0] -> asleep[0] = false
    :: asleep[1] -> asleep[1] = false
    :: asleep[2] -> asleep[2] = false
    :: else
    fi
  }
}

inline exchange(value) { d_step { seen = state; state = value } }

inline enter() {
  d_step { seen = state; state = (seen == FREE -> HELD : state) }
  do
  :: seen == FREE -> break
  :: else ->
#ifdef NO_MARK_LEFT_FOR_OTHERS
    d_step { seen = state; state = (seen == FREE -> HELD : AWAITED) }
#else
    exchange(AWAITED);
#endif
    if
    :: seen != FREE -> futex_wait()
    :: else
    fi
  od
}

inline leave() {
#ifdef NO_UNLOCK_IN_ONE_STEP
  seen = state;
  state = FREE;
#else
  exchange(FREE);
#endif
  if
  :: seen == AWAITED -> futex_wake_one()
  :: else
  fi
}

#else

#define VISITS (_pid == 0 -> 2 : 1)

bool fast_key;         /* the monitor is in the fast slot */
byte held_in_table;
byte wakes_wanted;

/* The stripe's table, and the lock that guards it. */
bool locked;
byte owner = NOBODY;
bool waking, wants_wake;
chan sleepers = [THREADS] of { byte };
bool woken[THREADS];

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }

inline settle() {
  d_step {
    wants_wake = len(sleepers) > 0 && !waking;
    wakes_wanted = wants_wake
  }
}

inline choose_sleeper() {
  atomic {
    if
    :: wants_wake -> sleepers ? seen; waking = true; woken[seen] = true; seen = 0
    :: else
    fi
  }
  settle()
}

inline wake_one() { lock(); choose_sleeper(); unlock() }

inline take_fast_slot() {
  if
  :: held_in_table == 0 -> d_step { has_fast_slot = !fast_key; fast_key = true }
  :: else
  fi;
  if
  :: has_fast_slot && held_in_table != 0 -> d_step { fast_key = false; has_fast_slot = false }
  :: else
  fi
}

inline try_enter() {
  if
  :: owner == NOBODY && !fast_key ->
    take_fast_slot();
    if
    :: !has_fast_slot ->
      held_in_table++;
      if
#ifndef NO_SECOND_LOOK_AT_FAST_SLOT
      :: fast_key -> held_in_table--
#endif
      :: else -> owner = _pid
      fi
    :: else
    fi
  :: else
  fi
}

#define HAS_ENTERED (has_fast_slot || owner == _pid)

inline enter() {
  take_fast_slot();
  do
  :: HAS_ENTERED -> break
  :: else ->
    lock();
    d_step { waking = waking && !woken[_pid]; woken[_pid] = false }
    try_enter();
    atomic {
      if
      :: !HAS_ENTERED -> sleepers ! _pid
      :: else
      fi;
      is_new_request = owner == NOBODY && !wants_wake && !waking
    }
    settle();
    unlock();
    if
    :: !HAS_ENTERED ->
#ifndef NO_LOOK_AFTER_REQUEST
      if
      :: is_new_request && !fast_key -> wake_one()
      :: else
      fi;
#endif
      woken[_pid]
    :: else
    fi;
    is_new_request = false
  od
}

inline leave() {
  if
  :: has_fast_slot ->
    has_fast_slot = false;
#ifdef NO_FENCE_AT_EXIT
    seen = wakes_wanted;
    fast_key = false;
#else
    fast_key = false;
    seen = wakes_wanted;
#endif
    if
    :: seen != 0 -> wake_one()
    :: else
    fi
  :: else ->
    lock();
    owner = NOBODY;
    held_in_table--;
    choose_sleeper();
    unlock()
  fi
}

#endif

active [THREADS] proctype thread() {
  byte visits, seen;
  bool has_fast_slot, is_new_request;
  do
  :: visits < VISITS -> enter(); critical_section(); leave(); d_step { seen = 0; visits++ }
  :: else -> break
  od
}

#ifdef MONITOR
/* Holds another monitor of the same stripe in the table for a while, which closes the fast slot. */
active proctype neighbour() {
  atomic { !locked -> held_in_table++ }
  atomic { !locked -> held_in_table-- }
}
#endif

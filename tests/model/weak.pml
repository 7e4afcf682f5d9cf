/* Weak loads through the threads' caches, against the last release, in runtime/objects/weak.cc. Whoever drops
   the last reference forgets the object and frees it. Each -DNO_... removes one safeguard. Memory is
   sequentially consistent here. */

#define LOADERS 2
#define LOADS 2

byte references = 1;
bool freed;
bool in_table = true;
bool stripe_lock;
bool cache_lock[LOADERS];
bool cached[LOADERS];
bool may_be_cached[LOADERS];  /* the entry's bits */

inline lock(which) { atomic { !which -> which = true } }

inline retain_unless_deallocating() {
  d_step { assert(!freed); has_reference = references > 0; references = references + has_reference }
}

inline release() {
  d_step { references--; has_reference = false; is_last = references == 0 }
  if
  :: is_last ->
    lock(stripe_lock);
    for (other : 0 .. LOADERS - 1) {
      if
      :: may_be_cached[other] ->
#ifdef NO_WAITING_FOR_LOADS
        cached[other] = false
#else
        lock(cache_lock[other]);
#ifndef NO_REMOVAL_OF_COPIES
        cached[other] = false;
#endif
        cache_lock[other] = false
#endif
      :: else
      fi
    }
    in_table = false;
    stripe_lock = false;
    freed = true
  :: else
  fi
}

inline copy_to_cache() {
  lock(cache_lock[_pid]);
  cached[_pid] = true;
  may_be_cached[_pid] = true;
  cache_lock[_pid] = false
}

active [LOADERS] proctype loader() {
  byte loads, other;
  bool has_reference, is_last;
  for (loads : 1 .. LOADS) {
    if
    :: cached[_pid] ->
      lock(cache_lock[_pid]);
      if
#ifdef NO_SECOND_LOOK_UNDER_LOCK
      :: true -> retain_unless_deallocating()
#else
      :: cached[_pid] -> retain_unless_deallocating()
      :: else
#endif
      fi;
      cache_lock[_pid] = false
    :: else
    fi;
    if
    :: !has_reference ->
      lock(stripe_lock);
      if
      :: in_table ->
        if
        :: skip  /* no other thread has loaded it */
#ifdef NO_COPYING_UNDER_STRIPE_LOCK
        :: stripe_lock = false; copy_to_cache(); goto loaded
#else
        :: copy_to_cache()
#endif
        fi;
        retain_unless_deallocating()
      :: else
      fi;
      stripe_lock = false
    :: else
    fi;
loaded:
    if
    :: has_reference -> assert(!freed); release()
    :: else
    fi
  }
}

active proctype owner() {
  byte other;
  bool has_reference, is_last;
  release()
}

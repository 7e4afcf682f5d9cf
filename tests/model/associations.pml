/* A get with no lock, against every sequence of sets and removals, in runtime/objects/striped_associations.cc.
   Three keys have the same home, at most two are present, and the reader asks for the first.
   Each -DNO_... removes one safeguard. Memory is sequentially consistent here. */

#define CHANGES 3
#define SLOTS 3   /* the last is never used */
#define TABLES 2
#define WANTED 1
#define slot(table, index) slots[(table) * SLOTS + (index)]

/* A value is a key, and this bit if a get must retain it under the lock. */
#define ATOMIC 4
#define key_of(value) ((value) & 3)

typedef Slot { byte name; byte value; byte changes; bool needs_lock }
Slot slots[TABLES * SLOTS];
byte current;
bool freed;       /* the first table */
bool has_begun;
bool in_section;
bool present;     /* the wanted key; false from the start of its removal to the end of its addition */
bool was_absent;  /* at some time during the get */

inline restamp(index, is_atomic) {
  d_step { slot(current, index).changes++; slot(current, index).needs_lock = is_atomic }
}

inline add() {
  at = 0;
  do
  :: slot(current, at).value != 0 -> at++
  :: else -> break
  od;
#ifdef NO_NAME_BEFORE_STAMP
  restamp(at, kind != 0);
  slot(current, at).name = key;
#else
  slot(current, at).name = key;
  restamp(at, kind != 0);
#endif
  slot(current, at).value = key | kind;
  present = present || key == WANTED
}

inline replace() {
#ifndef NO_STAMP_BEFORE_ATOMIC_VALUE
  if
  :: kind != 0 && !slot(current, at).needs_lock -> restamp(at, true)
  :: else
  fi;
#endif
  slot(current, at).value = key | kind;
  if
  :: slot(current, at).needs_lock != (kind != 0) -> restamp(at, kind != 0)
  :: else
  fi
}

#ifdef NO_CHAIN_KEPT_WHOLE
#define ends_chain(index) true
#else
#define ends_chain(index) (slot(current, (index) + 1).name == 0)
#endif

inline remove() {
  d_step { present = present && key != WANTED; was_absent = was_absent || !present }
  slot(current, at).value = 0;
  do
  :: slot(current, at).name != 0 && slot(current, at).value == 0 && ends_chain(at) ->
    slot(current, at).name = 0; at = (at > 0 -> at - 1 : 0)
  :: else -> break
  od
}

inline rebuild() {
  atomic {
    for (at : 0 .. SLOTS - 1) {
      if
      :: slot(0, at).value != 0 ->
        slot(1, key).name = slot(0, at).name;
        slot(1, key).value = slot(0, at).value;
        slot(1, key).needs_lock = slot(0, at).needs_lock;
        key++
      :: else
      fi
    }
  }
  current = 1
}

/* The stripe's lock makes all writers one. */
active proctype writer() {
  byte done, key, kind, at;
  atomic {
    select (at : 0 .. 1);
    slot(0, at).name = WANTED; slot(0, at).value = WANTED;
    slot(0, 1 - at).name = 2; slot(0, 1 - at).value = 2;
    present = true;
    has_begun = true
  }
  do
  :: done < CHANGES ->
    atomic {
      select (key : 1 .. 3);
      if :: kind = 0 :: kind = ATOMIC fi;
      at = (key_of(slot(current, 0).value) == key -> 0 : 1)
    }
    if
    :: key_of(slot(current, at).value) != key && (slot(current, 0).value == 0 || slot(current, 1).value == 0) -> add()
    :: key_of(slot(current, at).value) == key -> replace()
    :: key_of(slot(current, at).value) == key -> remove()
    :: current == 0 -> key = 0; rebuild()
    :: else
    fi;
    atomic { done++; key = 0; kind = 0; at = 0 }
  :: else -> break
  od
}

active proctype reclaimer() {
end:
  current == 1;
#ifndef NO_GRACE_PERIOD
  !in_section;
#endif
  freed = true
}

active proctype reader() {
  byte table, at, changes, value;
  bool needs_lock;
  atomic { has_begun -> in_section = true; was_absent = !present }
  table = current;
  do
  :: slot(table, at).name == 0 -> assert(was_absent); break
  :: else ->
again:
    atomic { changes = slot(table, at).changes; needs_lock = slot(table, at).needs_lock }
    if
    :: slot(table, at).name == WANTED ->
      value = slot(table, at).value;
#ifndef NO_SECOND_LOOK_AT_STAMP
      if
      :: slot(table, at).changes != changes -> goto again
      :: else
      fi;
#endif
      if
      :: value != 0 -> assert(needs_lock || value == WANTED); break
      :: else
      fi
    :: else
    fi;
    at++
  od;
  atomic { assert(table == 1 || !freed); in_section = false }
}

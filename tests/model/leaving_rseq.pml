/* The move from restartable sequences to epochs when membarrier fails. runtime/rcu/stragglers.h describes it.
   One class's table is replaced again and again, and membarrier may fail at any of its calls. Each -DNO_...
   removes one safeguard. Memory is sequentially consistent here. */

#define SENDERS 2
#define SENDS 2
#define REPLACEMENTS 2

bool under_rseq = true;
byte current;  /* the class's table; they are numbered in order */
byte freed;    /* the tables before this one have been freed */

byte epoch = 1;
byte reader[SENDERS];  /* the epoch in which its section began, or 0 */
bool in_sequence[SENDERS];
bool aborted[SENDERS];
bool switched[SENDERS];  /* the kernel has counted a context switch since the reclaimer last noted the count */
bool ended[SENDERS];

active [SENDERS] proctype sender() {
  byte me = _pid, sends, table, scratch;
  do
  :: sends < SENDS ->
    if
    :: under_rseq ->
      in_sequence[me] = true;
#ifndef NO_CHECK_INSIDE_SEQUENCE
      if
      :: under_rseq
      :: else -> aborted[me] = true
      fi;
#endif
      table = current;
      d_step { assert(aborted[me] || table >= freed); in_sequence[me] = false; aborted[me] = false; table = 0 }
    :: else ->
      scratch = epoch;
      d_step { reader[me] = scratch; scratch = 0 }
      table = current;
      d_step { assert(table >= freed); reader[me] = 0; table = 0 }
    fi;
    sends++
  :: else -> break
  od;
  ended[me] = true
}

/* A sender may lose its processor between any two steps. Being seen asleep proves the same as this does. */
active proctype kernel() {
end:
  do
  :: d_step { switched[0] = true; aborted[0] = aborted[0] || in_sequence[0] }
  :: d_step { switched[1] = true; aborted[1] = aborted[1] || in_sequence[1] }
  od
}

inline note_switch_counts() {
  for (other : 0 .. SENDERS - 1) { switched[other] = false }
}

/* Frees each table as early as the protocol allows. A pass that cannot free yet is a wait here. */
active proctype reclaimer() {
  byte other;
  bool has_stragglers;
  do
  :: current < REPLACEMENTS ->
    current++;
    epoch++;
    if
    :: under_rseq || has_stragglers ->
      if
      :: for (other : 0 .. SENDERS - 1) {  /* membarrier succeeds */
           aborted[other] = aborted[other] || in_sequence[other]
         }
         has_stragglers = false
      :: under_rseq ->  /* it fails for the first time */
#ifdef NO_COUNTS_AFTER_THE_MOVE
         note_switch_counts();
         under_rseq = false;
#else
         under_rseq = false;
         note_switch_counts();
#endif
         has_stragglers = true
      :: has_stragglers  /* it fails again */
      fi
    :: else
    fi;
    if
    :: has_stragglers -> goto next  /* this pass proves nothing, and the table waits for a later one */
#ifdef NO_HOLDING_OF_LATER_TABLES
    :: has_stragglers && current > 1
#endif
    :: has_stragglers ->
#ifndef NO_PROOF_FOR_EACH_THREAD
      for (other : 0 .. SENDERS - 1) { switched[other] || ended[other] || reader[other] != 0 }
#endif
      has_stragglers = false
    :: else
    fi;
#ifndef NO_EPOCH_AFTER_THE_MOVE
    for (other : 0 .. SENDERS - 1) { under_rseq || reader[other] == 0 || reader[other] >= epoch }
#endif
    freed = current;
next:
    other = 0
  :: else -> break
  od
}

// Only the stack knows for sure which questions are open, since a longjmp or a switch of fibers tells nobody.
// So each question is noted in the frame that asks it, and looked for by unwinding. That is slow, so a thread
// also keeps a hint, which nearly always shows that a question is not open. A stale hint only costs a walk of
// the stack.
#include "classes/questions.h"

#include <unwind.h>

#include "base/locks.h"
#include "base/thread_data.h"

namespace impel {
namespace {

using OpenQuestions = ThreadData::Questions;

// A walk stops at code that has no unwind tables. A question then counts as open once it has come this many
// times in a row from a little further down the same stack, as it does in a recursion and seldom otherwise.
constexpr uint32_t kMostUnconfirmed = 8;
constexpr uintptr_t kLargestStepOfRecursion = 8192;

// From the stack pointer of ask_and_note() to its note. It is the same in every call.
constinit std::atomic<ptrdiff_t> note_offset{0};

// Not inlined, because a fiber may have moved to another thread since the compiler last found this one's
// data.
__attribute__((noinline)) void set_open_questions(OpenQuestions questions) {
  thread_data().questions = questions;
}

// The note must be in the real frame, and there must be one copy of this function, whose address the walk
// knows.
#ifdef __clang__
__attribute__((noinline, no_sanitize("address")))
#else
__attribute__((noipa, no_sanitize("address"), optimize("no-reorder-blocks-and-partition")))
#endif
bool ask_and_note(Question question, OpenQuestions inner, bool (*ask)(const void*), const void* context) {
  const Question note = question;
  // Taking the note's address here keeps it in memory, and this after the frame has been made.
#ifdef __x86_64__
  asm volatile("mov %%rsp, %0" : "=r"(inner.innermost) : "r"(&note) : "memory");
#else
  asm volatile("mov %0, sp" : "=r"(inner.innermost) : "r"(&note) : "memory");
#endif
  note_offset.store(reinterpret_cast<uintptr_t>(&note) - inner.innermost, std::memory_order_relaxed);
  set_open_questions(inner);
  const bool answer = ask(context);
  asm volatile("" : : "r"(&note) : "memory");
  return answer;
}

struct StackWalk {
  Question wanted;
  bool is_open = false;
  uintptr_t highest_frame = 0;
};

_Unwind_Reason_Code look_at_frame(_Unwind_Context* frame, void* context) {
  StackWalk& walk = *static_cast<StackWalk*>(context);
  // Despite its name, this gives the frame's stack pointer at the call that it is making.
  const uintptr_t stack_pointer = _Unwind_GetCFA(frame);
  walk.highest_frame = std::max(walk.highest_frame, stack_pointer);
  const uintptr_t note = stack_pointer + note_offset.load(std::memory_order_relaxed);
  const bool has_note = _Unwind_GetRegionStart(frame) == reinterpret_cast<uintptr_t>(ask_and_note);
  walk.is_open = has_note && *reinterpret_cast<const Question*>(note) == walk.wanted;
  return walk.is_open ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

bool ask_unless_open(Question question, bool (*ask)(const void*), const void* context) {
  struct Restore {
    OpenQuestions outer;
    ~Restore() { set_open_questions(outer); }
  } restore{thread_data().questions};
  OpenQuestions inner = restore.outer;

  const uint64_t bit =
      uint64_t{1} << ((hash_address(question.subject) + question.key * 0x9e3779b97f4a7c15) >> 58);
  if ((inner.maybe_open & bit) != 0) [[unlikely]] {
    StackWalk walk{question};
    _Unwind_Backtrace(look_at_frame, &walk);
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const bool may_be_hidden =
        walk.highest_frame < inner.innermost && inner.innermost - here < kLargestStepOfRecursion;
    inner.unconfirmed = may_be_hidden ? inner.unconfirmed + 1 : 0;
    if (walk.is_open || inner.unconfirmed > kMostUnconfirmed) return false;
    if (!may_be_hidden) restore.outer.maybe_open &= ~bit;
  }
  inner.maybe_open |= bit;
  return ask_and_note(question, inner, ask, context);
}

}  // namespace impel

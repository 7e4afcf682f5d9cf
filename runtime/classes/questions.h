// Asking a resolver or a hook about something, such as a class and a selector. If that code asks the runtime
// the same question, the runtime must not ask it again without end.
#pragma once

#include <cstdint>

namespace impel {

struct Question {
  const void* subject;
  uint32_t key;

  bool operator==(const Question&) const = default;
};

bool ask_unless_open(Question question, bool (*ask)(const void* context), const void* context);

// Returns ask(), or false if this very call is inside an earlier one with the same question. `ask` may leave
// in any way, such as by longjmp or a switch to another fiber.
template <typename Ask>
bool ask_unless_open(Question question, const Ask& ask) {
  return ask_unless_open(
      question, [](const void* context) { return (*static_cast<const Ask*>(context))(); }, &ask);
}

}  // namespace impel

// Reads the table that the compiler writes for each function with handlers or clean-ups (.gcc_except_table).
#pragma once

#include <unwind.h>

#include <cstdint>
#include <optional>

namespace impel::exceptions {

// What a frame wants done when the call that it is in throws.
class CallSite {
 public:
  explicit CallSite(_Unwind_Context* frame);

  // Zero if the frame wants nothing.
  [[nodiscard]] std::uintptr_t landing_pad() const { return landing_pad_; }

  struct Action {
    std::intptr_t selector;  // tells the landing pad which handler to enter; zero for a clean-up
    const void* type;        // what the handler catches; null for everything
  };

  // The actions, innermost first.
  [[nodiscard]] std::optional<Action> next_action();

 private:
  std::uintptr_t landing_pad_ = 0;
  const std::uint8_t* action_ = nullptr;
  bool only_cleans_up_ = false;
  const std::uint8_t* types_end_ = nullptr;
  std::uint8_t type_format_ = 0;
};

}  // namespace impel::exceptions

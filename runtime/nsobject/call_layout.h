// How to hold a call's values in one buffer, the frame, and how to pass them.
#pragma once

#include <ffi.h>

#include <cstddef>
#include <string>
#include <vector>

#include "nsobject/ffi_types.h"

namespace impel {

class CallLayout {
 public:
  struct Value {
    std::string type;
    std::size_t offset;  // in the frame
    std::size_t size;
  };

  // Throws std::invalid_argument if `types` is not a signature, or is one that compilers pass differently.
  explicit CallLayout(const char* types);
  CallLayout(const CallLayout&) = delete;

  [[nodiscard]] const Value& result() const { return result_; }
  [[nodiscard]] const std::vector<Value>& arguments() const { return arguments_; }
  [[nodiscard]] std::size_t frame_size() const { return frame_size_; }
  [[nodiscard]] ffi_cif* interface() const { return &interface_; }

  // Calls `function` with the frame's arguments, and stores its result there.
  void call(void (*function)(), std::byte* frame) const;

  // For a libffi closure: its arguments go into the frame, and its result comes out.
  void receive_arguments(void* const* values, std::byte* frame) const;
  void return_result(const std::byte* frame, void* result) const;

 private:
  // One argument as libffi sees it: a value, a part of one, or padding of size zero.
  struct Passed {
    std::size_t offset;
    std::size_t size;
  };

  Value place(std::string type, std::size_t size);
  void pass(const Value& argument, ffi_type* type);

  Value result_;
  std::vector<Value> arguments_;
  std::size_t frame_size_ = 0;

  FfiTypes descriptions_;
  std::vector<Passed> passed_;
  std::vector<ffi_type*> passed_types_;
  unsigned integer_registers_ = 0;  // how many the arguments so far would take
  [[maybe_unused]] unsigned vector_registers_ = 0;
  [[maybe_unused]] std::size_t stack_words_ = 0;
  mutable ffi_cif interface_;  // libffi only reads it, but does not say so
};

}  // namespace impel

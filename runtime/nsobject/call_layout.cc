#include "nsobject/call_layout.h"

#include <objc/encoding.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace impel {
namespace {

// libffi moves whole registers, so each value has at least this much room and alignment.
constexpr std::size_t kSlot = 16;
// Arguments are copied to the stack, so their size is limited.
constexpr std::size_t kMaxFrameSize = 1 << 20;

// Takes the next type from a signature.
std::string take_type(const char*& types) {
  const char* start = std::exchange(types, objc_skip_argspec(types));
  std::string type{start, objc_skip_typespec(start)};
  // A malformed type runs to the end of the string, and so would swallow anything put after it.
  const std::string extended = type + "0v";
  if (type.empty() || *objc_skip_typespec(extended.c_str()) == '\0') {
    throw std::invalid_argument{type.empty() || std::isdigit(type[0]) ? "it has no result type, or a vector's"
                                                                      : "it is malformed at " + type};
  }
  return type;
}

bool is_floating(const ffi_type* type) {
  return type->type == FFI_TYPE_FLOAT || type->type == FFI_TYPE_DOUBLE || type->type == FFI_TYPE_LONGDOUBLE ||
         type->type == FFI_TYPE_COMPLEX;
}

}  // namespace

CallLayout::CallLayout(const char* types) {
  const std::string returned = take_type(types);
  result_ = place(returned, objc_sizeof_type(returned.c_str()));
  ffi_type* result_type = descriptions_.result(returned.c_str());
#if defined(__x86_64__)
  integer_registers_ =
      result_type->type == FFI_TYPE_STRUCT && result_type->size > 16;  // the result's address
#endif

  while (*types != '\0') {
    const std::string type = take_type(types);
    ffi_type* described = descriptions_.argument(type.c_str());
    arguments_.push_back(place(type, described ? described->size : 0));
    if (described) pass(arguments_.back(), described);
  }
  if (ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, passed_types_.size(), result_type, passed_types_.data()) !=
      FFI_OK) {
    throw std::invalid_argument{"libffi refuses it"};
  }
}

CallLayout::Value CallLayout::place(std::string type, std::size_t size) {
  const std::size_t offset = std::exchange(frame_size_, frame_size_ + (size / kSlot + 1) * kSlot);
  if (frame_size_ > kMaxFrameSize) throw std::invalid_argument{"its values take more than 1 MiB"};
  return {std::move(type), offset, size};
}

// libffi 3.4 misplaces one kind of aggregate on each architecture, so the registers are counted here.
void CallLayout::pass(const Value& argument, ffi_type* type) {
  const auto add = [&](ffi_type* part, std::size_t offset, std::size_t size) {
    passed_types_.push_back(part);
    passed_.push_back({argument.offset + offset, size});
  };
  const bool is_aggregate = type->type == FFI_TYPE_STRUCT;
#if defined(__aarch64__)
  if (!is_floating(is_aggregate ? type->elements[0] : type)) {
    // An aggregate that is aligned to 16 bytes must start at an even register.
    if (type->size == 16 && type->alignment == 16 && integer_registers_ % 2 == 1 && integer_registers_ < 8) {
      add(&ffi_type_uint64, 0, 0);
      ++integer_registers_;
    }
    integer_registers_ += type->size > 8 && type->size <= 16 ? 2 : 1;
  }
#elif defined(__x86_64__)
  if (type->size <= 16 && type != &ffi_type_longdouble) {
    ffi_type* alone[] = {type, nullptr};
    ffi_type** words = is_aggregate ? type->elements : alone;
    const unsigned count = words[1] ? 2 : 1;
    const unsigned vectors = std::count_if(words, words + count, is_floating);
    if (integer_registers_ + count - vectors <= 6 && vector_registers_ + vectors <= 8) {
      integer_registers_ += count - vectors;
      vector_registers_ += vectors;
      // If an aggregate that starts in the last integer register is passed whole, libffi overwrites the first
      // vector register.
      for (unsigned i = 0; i < count; ++i) add(words[i], 8 * i, std::min<std::size_t>(8, type->size - 8 * i));
      return;
    }
  }
  // With one register left, clang 14 puts half of an __int128 in it, clang 19 leaves it unused, and gcc and
  // clang 22 give it to a later argument. clang 14 also aligns the value to only 8 bytes on the stack.
  const bool is_int128 = std::strchr("tT", *objc_skip_type_qualifiers(argument.type.c_str())) != nullptr;
  if (is_int128 && (integer_registers_ == 5 || stack_words_ % 2 == 1))
    throw std::invalid_argument{"compilers differ in how they pass an __int128 after these arguments"};
  stack_words_ += (type->alignment > 8 ? stack_words_ % 2 : 0) + (type->size + 7) / 8;
#endif
  add(type, 0, argument.size);
}

void CallLayout::call(void (*function)(), std::byte* frame) const {
  std::vector<void*> values(passed_.size());
  std::ranges::transform(passed_, values.begin(), [&](const Passed& part) { return frame + part.offset; });
  ffi_call(&interface_, function, frame + result_.offset, values.data());
}

void CallLayout::receive_arguments(void* const* values, std::byte* frame) const {
  for (const Passed& part : passed_) std::memcpy(frame + part.offset, *values++, part.size);
}

void CallLayout::return_result(const std::byte* frame, void* result) const {
  if (result_.size != 0) std::memcpy(result, frame + result_.offset, result_.size);
}

}  // namespace impel

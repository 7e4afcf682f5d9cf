// Describes encoded types to libffi.
#pragma once

#include <ffi.h>

#include <array>
#include <deque>

namespace impel {

// Owns the descriptions that it returns.
class FfiTypes {
 public:
  // `type` must be well formed. Null if it takes no room, and so is not passed at all. Throws
  // std::invalid_argument if libffi cannot pass it, or compilers pass it differently.
  [[nodiscard]] ffi_type* argument(const char* type);
  [[nodiscard]] ffi_type* result(const char* type);

 private:
  struct Aggregate {
    ffi_type type;
    std::array<ffi_type*, 5> elements;  // ends with null
  };

  ffi_type* describe(const char* type, bool is_result);
  ffi_type* describe_aggregate(const char* type, bool is_result);

  std::deque<Aggregate> aggregates_;
};

}  // namespace impel

#include <cstdint>

#include "tests/fuzz/fuzz.h"
#include "workloads/base/input_error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    impel::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const impel::InputError& error) {
    impel::require(*error.what() != '\0', "a refusal gives its reason");
  }
  return 0;
}

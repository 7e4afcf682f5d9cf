// The loaded programs and libraries that contain Objective-C, and which of them a selector record or a
// function lies in. Readers take no lock, and an image is never removed.
#pragma once

#include <span>
#include <vector>

#include "abi/layout.h"

namespace impel {

struct AddressRange {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;

  [[nodiscard]] bool contains(const void* address) const {
    return start <= reinterpret_cast<uintptr_t>(address) && reinterpret_cast<uintptr_t>(address) < end;
  }
};

struct LoadedImage {
  AddressRange mapped;     // begins with the ELF header
  AddressRange read_only;  // all that comes before the first writable segment
  const char* path = "";
  void* handle = nullptr;  // what dlopen() gives for it
};

// Remembers the image that `inside` points into, and keeps it from ever being unmapped. Its selectors must
// have been loaded.
const LoadedImage& add_image(const void* inside, std::span<objc_selector> selectors);

// In the order of loading, which begins with the runtime's own library.
std::vector<const LoadedImage*> loaded_images();

// Null if the address is in none of them.
const LoadedImage* image_containing(const void* address);

// Whether the address is that of a selector record. Any value may be given.
bool is_selector(const void* address);

// See impel_selector_for_code().
SEL selector_as_written_in(const void* code, SEL selector);

}  // namespace impel

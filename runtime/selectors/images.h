// Which compiled image a selector record or a function lies in. Readers take no lock.
#pragma once

#include <span>

#include "abi/layout.h"

namespace impel {

// Remembers an image whose selectors have been loaded, and keeps it from ever being unmapped.
void add_image(std::span<objc_selector> selectors);

// Whether any word is the address of a selector record.
bool is_selector(const void* address);

// See impel_selector_for_code().
SEL selector_as_written_in(const void* code, SEL selector);

}  // namespace impel

#ifndef IMPEL_SELECTOR_H
#define IMPEL_SELECTOR_H

#include <impel/export.h>
#include <objc/runtime.h>

// This ABI has several records for one selector name, so `sel == @selector(x)` can be false for equal
// selectors. Returns the record that @selector() gives in the program or library that holds `code`, or
// `selector` itself if that name is not written there.
IMPEL_API SEL impel_selector_for_code(SEL selector, const void* code);

#endif

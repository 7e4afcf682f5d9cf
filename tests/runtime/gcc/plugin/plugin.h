// A bundle of three modules, in which subclasses and categories come before their classes.
#pragma once

#import "../root.h"

#define LOADS(word) \
  +(void)load {     \
    note(word);     \
  }

#define ORIGIN(text)     \
  -(const char*)origin { \
    return text;         \
  }

// In the third module.
@interface Late : Host
@end

// In the first.
@interface Early : Late
@end

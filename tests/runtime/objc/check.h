// What the tests of the language add to the harness. Each runs inside an autorelease pool.
#pragma once

#import <impel/NSObject.h>

#include "../harness.h"

#ifdef __cplusplus
extern "C" {
#endif

// Runs `body` with 0, 1, ... on that many threads at once, and waits for them.
void run_threads(int count, void (^body)(int));

// Whether `body`, run in a child process, aborts with `text` on standard error.
bool aborts_saying(const char* text, void (^body)(void));

// The reason of the NSException that `body` raises, or "".
const char* raised_by(void (^body)(void));

#ifdef __cplusplus
}
#endif

#define CHECK_RAISES(text, ...) \
  CHECK(strstr(raised_by(^{     \
                 __VA_ARGS__;   \
               }),              \
               text))

// Notes its name when it is destroyed. A copy is named "copy".
@interface Tracked : NSObject <NSCopying>
// The caller owns it.
+ (instancetype)newNamed:(const char*)name;
@property(readonly) const char* name;
@end

// Takes the runtime's slow paths, because it overrides -retain and -release; and both call the runtime.
@interface Reentrant : Tracked
@end

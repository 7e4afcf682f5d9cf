// Watching every send, through the hook that `impel profile` and `impel record` use.
#ifndef IMPEL_TRACE_H
#define IMPEL_TRACE_H

#include <impel/export.h>

struct objc_class;
struct objc_selector;

// `start` is where the search began: the receiver's class, or the superclass for a send to super. It runs on
// the sending thread with no lock held. Sends that no method answers are not reported.
typedef void (*impel_send_observer)(struct objc_class* start, struct objc_selector* selector,
                                    struct objc_class* implementer, void* context);

// While there is an observer every send searches for its implementer, and so is slow. Null removes it. Call
// this before other threads send.
IMPEL_API void impel_set_send_observer(impel_send_observer observer, void* context);

// Hears of each send that no method of the receiver's class answers, even after its resolver has run, before
// the send is forwarded. It runs on the sending thread with no lock held. Null removes it.
typedef void (*impel_forwarding_observer)(struct objc_class* start, struct objc_selector* selector);
// Sets that observer.
IMPEL_API void impel_set_forwarding_observer(impel_forwarding_observer observer);

// Whether `impel profile`, `impel record` or `impel compare` sees this process's sends.
IMPEL_API int impel_sends_are_counted(void);

#endif

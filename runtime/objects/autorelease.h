#pragma once

namespace impel {

// Arranges for what a thread has autoreleased to be released when it ends.
void start_autorelease_pools();

}  // namespace impel

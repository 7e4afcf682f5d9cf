// What a watcher may ask for beyond the totals: how long misses take, and which classes have them.
#pragma once

#include "abi/layout.h"
#include "base/shared_counts.h"
#include "base/thread_data.h"

namespace impel {

// Times the miss during which it lives, if that is one of the sample.
class MissTimer {
 public:
  MissTimer() {
    if (sharing.has_detail && thread_data().miss_timings.left_to_skip-- == 0) [[unlikely]]
      start_ = now();
  }
  ~MissTimer() {
    if (start_ != 0) [[unlikely]]
      record();
  }
  MissTimer(const MissTimer&) = delete;
  MissTimer& operator=(const MissTimer&) = delete;

 private:
  static uint64_t now();
  void record() const;

  uint64_t start_ = 0;
};

// Call it after each miss if sharing.has_detail, with the class's cache lock held.
void share_class_miss(Class cls, bool table_was_replaced);
// The same, after a hit has replaced the table.
void share_class_table(Class cls);

}  // namespace impel

// The program's observer of grace periods. One thread at a time has the right to call it or to change it. A
// thread that reclaims never waits for that right; only a change of the observer does.
#pragma once

#include <impel/statistics.h>

#include <cstdint>

namespace impel {

class GraceReporter {
 public:
  // Takes the right to call the observer, if there is one and the right is free.
  GraceReporter();
  ~GraceReporter();
  GraceReporter(const GraceReporter&) = delete;
  GraceReporter& operator=(const GraceReporter&) = delete;

  [[nodiscard]] bool has_right() const { return has_right_; }
  // Whether there is an observer, which some thread is busy with.
  [[nodiscard]] bool is_shut_out() const { return is_shut_out_; }
  // Needs the right. Call it with no lock held.
  static void report(uint64_t nanoseconds);

 private:
  bool has_right_ = false;
  bool is_shut_out_ = false;
};

// Once this returns, the old observer is not running in any other thread.
void set_grace_period_observer(impel_grace_period_observer observer, void* context);

// In a forked child.
void forget_other_threads_reports();

}  // namespace impel

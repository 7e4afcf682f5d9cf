#pragma once

#include <string>
#include <string_view>

#include "workloads/compare/compare.h"
#include "workloads/model/sample.h"

namespace impel {

// A progress line on standard error. On a terminal it is rewritten in place and cleared at the end. Elsewhere
// each update is a new line.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  [[nodiscard]] bool in_place() const { return terminal_; }
  void show(std::string_view text);

 private:
  bool terminal_;
  bool showing_ = false;
};

// Shows a run's samples as they come: five times a second on a terminal, and once a second elsewhere.
class RunProgress {
 public:
  void add(const Sample& sample);

 private:
  StatusLine line_;
  Sample recent_;  // all since the last line
  std::uint64_t violations_ = 0;
};

// Shows how far a comparison has come: after each run on a terminal, and every two seconds elsewhere.
class ComparisonProgress {
 public:
  void show(const CompareProgress& progress);

 private:
  StatusLine line_;
  std::string verdicts_;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace impel

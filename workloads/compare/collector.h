// Gathers the results of a comparison's runs into its rows.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "workloads/compare/metrics.h"
#include "workloads/compare/plan.h"

namespace impel {

// Rows are numbered as in the plan. Not thread-safe.
class RowCollector {
 public:
  explicit RowCollector(const ComparisonPlan& plan);

  void add_counts(std::size_t row, const Result& result);
  void add_timing(std::size_t row, const Result& result);  // once a block
  void add_scaling(std::size_t row, const Result& result);

  // How many cells the table has so far.
  [[nodiscard]] std::size_t verdicts() const;

  [[nodiscard]] Comparison finish(const CompareOptions& options) &&;

 private:
  // What went wrong in the runs of one stage.
  struct Failures {
    std::size_t runs = 0;
    std::size_t failed_runs = 0;
    std::vector<std::string> first;
    std::map<std::string, std::size_t> missed, unmeasured;  // numbers of runs, by threshold

    [[nodiscard]] bool in_most_runs() const;
  };

  struct Gathered {
    Row row;
    std::array<std::vector<std::optional<double>>, kMetrics.size()> values_ns;
    std::map<unsigned, std::vector<double>> sends_per_second;  // by threads
    Failures counting, timing, scaling;
  };

  static void add_findings(Row& row, Failures& failures, const Result& result);
  [[nodiscard]] std::vector<double> paired_ratios(std::size_t row, std::size_t metric) const;
  static void summarise(Gathered& gathered);

  const ComparisonPlan& plan_;
  std::vector<Gathered> rows_;
  Machine machine_;
  std::vector<double> timer_steps_ns_;
};

}  // namespace impel

// Running a user's program under impel-launcher.
#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "workloads/process/child.h"
#include "workloads/program/launcher_protocol.h"

namespace impel {

// Runs that are started together. Destroying it ends every process that they have left.
class MeasuredRuns {
 public:
  explicit MeasuredRuns(std::span<const launcher::Order> orders);
  ~MeasuredRuns();

  // Until all have ended, or one is in trouble. False if it was stopped. Throws std::runtime_error if a
  // launcher is lost.
  [[nodiscard]] bool wait(const std::stop_token& stop);

  // Nothing for a run that has not ended.
  [[nodiscard]] const std::optional<launcher::Report>& report(std::size_t run) const;
  // A digest of what a run wrote to standard output or error, with every occurrence of these names removed.
  [[nodiscard]] std::uint64_t digest(std::size_t run, int stream,
                                     std::initializer_list<std::string_view> names) const;
  // The last line of its standard error, or else of its output.
  [[nodiscard]] std::string last_words(std::size_t run) const;

 private:
  struct Run {
    Descriptor output = Descriptor::memory_file(), errors = Descriptor::memory_file();
    Descriptor reports;
    std::unique_ptr<Child> launcher;
    std::string received;
    std::optional<launcher::Report> report;
  };

  void receive(std::size_t run);
  void end();

  std::vector<Run> runs_;
};

}  // namespace impel

// What Impel has done in a program and all its children. Each process counts straight into a file that all of
// them have mapped, so nothing is lost when one crashes or calls _exit.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/shared/counts_layout.h"
#include "workloads/model/result.h"
#include "workloads/process/child.h"

namespace impel {

class CountsFile;

struct ProgramCounts {
  static constexpr bool kInlineKeys = true;

  std::uint64_t processes = 0;  // that loaded Impel, or were forked by one that had
  // Its levels add up what each process holds, or held when it ended.
  CacheCounts cache;
  std::uint64_t allocated_bytes = 0;  // of all the tables ever made
  std::uint64_t attaches = 0;
  std::uint64_t swizzles = 0;
  std::uint64_t association_ops = 0;

  struct Running {
    std::uint64_t processes = 0;
    std::uint64_t tables = 0;
    std::uint64_t bytes = 0;
    std::uint64_t retired_bytes = 0;
  } running;

  // These are empty without Detail::full.
  Histogram miss_latency;
  std::vector<ClassUsage> most_misses;  // by name, over all processes
  std::vector<ClassUsage> most_bytes;   // the largest table that any one process has had
};
BOOST_DESCRIBE_STRUCT(ProgramCounts::Running, (), (processes, tables, bytes, retired_bytes))
BOOST_DESCRIBE_STRUCT(ProgramCounts, (),
                      (processes, cache, allocated_bytes, attaches, swizzles, association_ops, running,
                       miss_latency, most_misses, most_bytes))

struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// The counts of one run of a program. Any thread may read them, at any time.
class SharedCounts {
 public:
  using Detail = shared::Detail;

  // Throws InputError if there is nowhere to put the file.
  explicit SharedCounts(Detail detail = Detail::totals);
  SharedCounts(SharedCounts&&) noexcept;
  SharedCounts& operator=(SharedCounts&&) noexcept;
  ~SharedCounts();

  // Gives `program` the variables that make its processes count here, and print no statistics.
  void collect_from(Launch& program) const;

  [[nodiscard]] ProgramCounts read() const;
  // Needs Detail::with_causes.
  [[nodiscard]] CountDetails read_details() const;

  // Where the code that looks in the caches lies, in each of the latest processes.
  [[nodiscard]] std::vector<AddressRange> dispatch_code() const;

 private:
  std::unique_ptr<CountsFile> file_;
};

}  // namespace impel

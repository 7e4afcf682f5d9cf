// What Impel has done in a program and all its children. Each process counts straight into a file that all of
// them have mapped, so nothing is lost when one crashes or calls _exit.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/shared/counts_layout.h"
#include "workloads/base/shared_file.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/model/result.h"
#include "workloads/process/child.h"

namespace impel {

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
    std::uint64_t resident_bytes = 0;  // pages that they share are counted for each
  } running;

  // These are empty without Detail::full.
  Histogram miss_latency;
  std::vector<ClassUsage> most_misses;  // by name, over all processes
  std::vector<ClassUsage> most_bytes;   // the largest table that any one process has had
};
BOOST_DESCRIBE_STRUCT(ProgramCounts::Running, (), (processes, tables, bytes, retired_bytes, resident_bytes))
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

  // Gives `program` the variables that make its processes count here, and print no statistics. Throws
  // InputError if there is nowhere to put the file's name.
  SharedCounts(Launch& program, Detail detail);

  // Call it before the program starts, in the process that will read the counts.
  void publish() { file_.publish(path_); }

  [[nodiscard]] std::uint64_t processes() const { return file_->processes; }
  // The first option that some process set to a different value than `program` was launched with, or null.
  [[nodiscard]] const RuntimeOption* overridden_option() const;
  [[nodiscard]] ProgramCounts read() const;
  // Needs Detail::with_causes.
  [[nodiscard]] CountDetails read_details() const;

  // The address ranges of the cache lookup code in each of the most recent processes.
  [[nodiscard]] std::vector<AddressRange> dispatch_code() const;

 private:
  [[nodiscard]] bool has_owner(std::size_t seat) const;

  // A server may change its user before it starts its workers. So any user who knows the file's name can open
  // it, and the name is kept secret in a folder that nobody else can list.
  TemporaryFolder folder_{TemporaryFolder::Use::sockets};
  const std::filesystem::path path_ = folder_.path() / unguessable_name();
  SharedFile<shared::File> file_;
};

}  // namespace impel

// The sends of a program and all its children. Impel's runtime counts or logs them in a file that all the
// processes have mapped, so nothing is lost when one crashes or calls _exit.
#pragma once

#include <span>

#include "workloads/process/descendants.h"
#include "workloads/profile/sends_reader.h"
#include "workloads/program/substitution.h"

namespace impel {

// For one run of a program. Any thread may read them, at any time.
class SharedSends {
 public:
  // Gives `program` the variable that makes its processes count their sends here, or else log the first
  // `log_capacity` of them. Throws InputError if there is nowhere to put the file's name.
  explicit SharedSends(Launch& program, std::uint64_t log_capacity = 0);

  // Makes gaps() name the programs that could not be seen, at the cost of a preloaded library.
  void watch_starts(Launch& program, const Substitution& substitution);
  // Call it before the program starts, in the process that will read the sends.
  void publish() { bytes_.publish(path_); }

  [[nodiscard]] SendsReader reader() const { return {file(), processor_lanes_, log_capacity_}; }
  // The names of the programs whose sends, if they made any, are missing.
  [[nodiscard]] std::vector<std::string> unseen_programs() const;
  // What is or may be missing. Each completes the words "could not record" or "could not count". `tool` is
  // "recorder" or "profiler".
  [[nodiscard]] std::vector<std::string> gaps(std::string_view tool,
                                              std::span<const ProcessState> still_running) const;

 private:
  [[nodiscard]] shared::Sends& file() const { return *static_cast<shared::Sends*>(bytes_.bytes()); }

  const std::uint64_t processor_lanes_, log_capacity_;
  // As for SharedCounts, anyone who knows the name can open the file.
  TemporaryFolder folder_{TemporaryFolder::Use::sockets};
  const std::filesystem::path path_ = folder_.path() / unguessable_name();
  SharedBytes bytes_{shared::Sends::bytes_with(processor_lanes_, log_capacity_)};
};

// How long to wait for processes that are ending with the program, as after Ctrl-C.
inline constexpr std::chrono::seconds kPatienceWithOrphans{2};

}  // namespace impel

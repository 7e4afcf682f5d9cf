// Reads the file of runtime/shared/sends_layout.h, which a running program may still be writing.
#pragma once

#include <span>

#include "runtime/shared/sends_layout.h"
#include "workloads/profile/profile.h"

namespace impel {

[[nodiscard]] Histogram histogram_of(const shared::SampledTimes& times);

struct SendTotals {
  static constexpr bool kInlineKeys = true;

  std::uint64_t sends = 0;
  std::uint64_t forwarded = 0;
};
BOOST_DESCRIBE_STRUCT(SendTotals, (), (sends, forwarded))

// The file must outlive it.
class SendsReader {
 public:
  SendsReader(shared::Sends& file, std::size_t processor_lanes, std::size_t log_capacity);

  [[nodiscard]] const shared::Sends& file() const { return file_; }
  [[nodiscard]] SendTotals totals() const;
  // By the message's number.
  [[nodiscard]] std::vector<std::uint64_t> sends_of_messages() const;
  // Its names and its implementer, without counts.
  [[nodiscard]] ProfiledMessage message(shared::Number number) const;
  [[nodiscard]] std::string class_name(shared::Number number) const;
  // As far as it has been written.
  [[nodiscard]] std::span<const shared::LoggedSend> log() const;

  // The counts, without what is known of the run. It reads the program's files for the names of functions.
  [[nodiscard]] Profile profile() const;

 private:
  // Calls `visit(message, source, count)` for each edge with a count.
  void for_each_edge(auto visit) const;
  [[nodiscard]] std::string text(shared::Number number) const;

  const shared::Sends& file_;
  std::span<const shared::Lane> lanes_;
  std::span<const shared::LoggedSend> log_;
};

}  // namespace impel

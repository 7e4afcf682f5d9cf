#include "workloads/program/counts.h"

#include <fcntl.h>

#include <bit>
#include <cstring>

#include "workloads/measure/system_files.h"
#include "workloads/model/class_usage.h"
#include "workloads/profile/sends_reader.h"

namespace impel {
namespace {

void add_counters(const shared::Counters& counters, ProgramCounts& total) {
  CacheCounts& cache = total.cache;
  total.attaches += counters.process.attaches;
  total.swizzles += counters.process.swizzles;
  cache.freed += counters.process.freed;
  cache.grace_periods += counters.process.grace_periods;
  for (const shared::ThreadLine& line : counters.threads) total.association_ops += line.association_ops;
  for (const shared::CacheStripe& stripe : counters.stripes) {
    cache.misses += stripe.misses + stripe.contended_misses;
    cache.growths += stripe.growths;
    cache.flushes += stripe.flushes;
    cache.evictions += stripe.evictions;
    cache.retired += stripe.retired;
    total.allocated_bytes += stripe.allocated_bytes;
    for (std::size_t i = 0; i < cache.probe_lengths.size(); ++i)
      cache.probe_lengths[i] += stripe.probe_lengths[i];
  }
}

void add_levels(const shared::Levels& levels, auto& total) {
  // A level can go negative. _Fork() runs no fork handlers, so its child shares the parent's counters, and
  // both may subtract the same table.
  const auto level = [](const shared::Word& word) {
    return std::max<std::int64_t>(static_cast<std::int64_t>(word.load()), 0);
  };
  total.tables += level(levels.tables);
  total.bytes += level(levels.bytes);
  total.retired_bytes += level(levels.retired_bytes);
}

std::vector<ClassUsage> classes_in(const shared::File& file) {
  std::vector<ClassUsage> classes;
  const std::size_t used = std::min<std::uint64_t>(file.classes_used, shared::kClasses);
  for (const shared::ClassEntry& entry : std::span{file.classes}.first(used)) {
    if (entry.misses == 0) continue;
    classes.push_back({{entry.name.data(), strnlen(entry.name.data(), entry.name.size())},
                       entry.misses,
                       entry.bytes,
                       entry.entries,
                       entry.bytes / sizeof(void*)});
  }
  return classes;
}

}  // namespace

SharedCounts::SharedCounts(Launch& program, Detail detail) {
  file_->detail = detail;
  static_assert(kRuntimeOptions.size() == std::tuple_size_v<decltype(shared::File::expected_options)>);
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i) {
    const auto given = program.variables.find(kRuntimeOptions[i].variable);
    if (given != program.variables.end())
      file_->expected_options[i] = shared::digest_of_option(given->second);
  }
  file_->magic = shared::kMagic;
  program.variables[shared::kFileVariable] = path_;
  program.variables["IMPEL_STATISTICS"] = "0";
}

bool SharedCounts::has_owner(std::size_t seat) const {
  struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(seat), .l_len = 1};
  return fcntl(file_.descriptor(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

const RuntimeOption* SharedCounts::overridden_option() const {
  const std::size_t first = std::countr_zero(file_->overridden_options.load());
  return first < kRuntimeOptions.size() ? &kRuntimeOptions[first] : nullptr;
}

ProgramCounts SharedCounts::read() const {
  const shared::File& file = *file_;
  ProgramCounts total{.processes = file.processes};
  for (std::size_t number = 0; number < file.seats_in_use(); ++number) {
    const shared::Seat& seat = file.seats[number];
    add_counters(file.counters[number], total);
    if (seat.has_own_tables != 0 || number == shared::kCommonSeat) add_levels(seat.levels, total.cache);
    if (!has_owner(number)) continue;
    ++total.running.processes;
    total.running.resident_bytes += resident_bytes(seat.pid);
    add_levels(seat.levels, total.running);
  }
  total.miss_latency = histogram_of(file.miss_times);
  const std::vector<ClassUsage> classes = classes_in(file);
  total.most_misses = largest_classes(classes, &ClassUsage::misses);
  total.most_bytes = largest_classes(classes, &ClassUsage::bytes);
  return total;
}

CountDetails SharedCounts::read_details() const {
  const auto& counted = file_->miss_causes;
  const MissCauses causes{counted[0], counted[1], counted[2], counted[3], counted[4]};
  return {causes, LeastCounts{.misses = causes.unavoidable(), .bytes = read().cache.tables * sizeof(void*)},
          classes_in(*file_)};
}

std::vector<AddressRange> SharedCounts::dispatch_code() const {
  const shared::File& file = *file_;
  std::vector<AddressRange> ranges;
  for (const shared::Seat& seat : std::span{file.seats}.first(file.seats_in_use()))
    ranges.push_back({seat.dispatch_begin, seat.dispatch_end});
  return ranges;
}

}  // namespace impel

#include "workloads/program/program_watch.h"

#include <sys/wait.h>

#include <filesystem>
#include <system_error>

#include "workloads/input/json.h"

namespace impel {

void to_json(Json& json, const ProgramReport& report) {
  json = {{"format", kProgramFormat}};
  write_members(json, report);
  if (report.counts.processes == 0) json["cache"] = null_keys<CacheCounts>();
  json["cache"]["probes"] = nullptr;  // counting them would slow every hit
}

ProgramWatch::ProgramWatch(Launch& program, RuntimeOptions in_force, bool shows_arguments)
    : counts_{program, SharedCounts::Detail::full},
      known_{.program = std::filesystem::path{program.command.front()}.filename(),
             .options = std::move(in_force),
             .origin = Origin::now()} {
  if (shows_arguments) known_.arguments.emplace(program.command.begin() + 1, program.command.end());
}

void ProgramWatch::start_sampling(pid_t program) {
  std::scoped_lock lock{mutex_};
  try {
    sampler_.emplace(program);
  } catch (const std::system_error& error) {
    known_.sampling_error = error.what();
  }
}

void ProgramWatch::add_moment() {
  constexpr std::size_t kMoments = 300;
  const ProgramReport now = report();
  const ProgramCounts& counts = now.counts;
  std::scoped_lock lock{mutex_};
  if (timeline_.size() == kMoments) timeline_.pop_front();
  timeline_.push_back({now.elapsed_seconds, counts.cache.misses, counts.cache.growths, counts.attaches,
                       counts.swizzles, counts.association_ops, counts.running.bytes,
                       counts.running.retired_bytes, now.cpu});
}

void ProgramWatch::set_ending(int wait_status) {
  std::scoped_lock lock{mutex_};
  if (WIFSIGNALED(wait_status)) {
    known_.signal = WTERMSIG(wait_status);
  } else {
    known_.exit_code = WEXITSTATUS(wait_status);
  }
}

ProgramReport ProgramWatch::report() {
  std::scoped_lock lock{mutex_};
  ProgramReport now = known_;
  now.elapsed_seconds = to_seconds(std::chrono::steady_clock::now() - start_);
  now.counts = counts_.read();
  if (sampler_) now.cpu = sampler_->read(counts_.dispatch_code());
  return now;
}

std::deque<ProgramMoment> ProgramWatch::timeline() {
  std::scoped_lock lock{mutex_};
  return timeline_;
}

}  // namespace impel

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

void ProgramWatch::add_profile(Launch& program, const Substitution& substitution) {
  sends_.emplace(program).watch_starts(program, substitution);
}

void ProgramWatch::start() {
  counts_.publish();
  if (sends_) sends_->publish();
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
  constexpr std::size_t kMoments = 300, kRecentMoments = 5;
  const ProgramReport now = report();
  const ProgramCounts& counts = now.counts;
  std::scoped_lock lock{mutex_};
  if (timeline_.size() == kMoments) timeline_.pop_front();
  timeline_.push_back({now.elapsed_seconds, counts.cache.misses, counts.cache.growths, counts.attaches,
                       counts.swizzles, counts.association_ops, counts.running.bytes,
                       counts.running.retired_bytes, now.cpu, counts.running.resident_bytes, now.totals});
  if (!sends_) return;
  if (recent_.size() > kRecentMoments) recent_.pop_front();
  recent_.push_back({now.elapsed_seconds, sends_->reader().sends_of_messages()});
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
  if (sends_) {
    now.totals = sends_->reader().totals();
    now.lookup_latency = histogram_of(sends_->reader().file().lookup_times);
  }
  return now;
}

std::deque<ProgramMoment> ProgramWatch::timeline() {
  std::scoped_lock lock{mutex_};
  return timeline_;
}

std::optional<RecentSends> ProgramWatch::recent_sends() {
  constexpr std::size_t kMostListed = 12;
  std::scoped_lock lock{mutex_};
  if (recent_.empty()) return std::nullopt;
  const SendsAtMoment &first = recent_.front(), &last = recent_.back();
  RecentSends recent{last.elapsed_seconds - first.elapsed_seconds};
  std::vector<std::pair<std::uint64_t, shared::Number>> rises;
  for (shared::Number message = 0; message < last.by_message.size(); ++message) {
    const std::uint64_t before = message < first.by_message.size() ? first.by_message[message] : 0;
    if (last.by_message[message] <= before) continue;
    recent.sends += rises.emplace_back(last.by_message[message] - before, message).first;
  }
  std::ranges::sort(rises, std::greater{});
  rises.resize(std::min(rises.size(), kMostListed));
  for (const auto& [sends, message] : rises)
    recent.messages.emplace_back(sends_->reader().message(message)).sends = sends;
  return recent;
}

Profile ProgramWatch::profile(std::span<const ProcessState> still_running) {
  const ProgramReport run = report();
  Profile profile = sends_->reader().profile();
  profile.program = run.program;
  profile.arguments = run.arguments;
  profile.elapsed_seconds = run.elapsed_seconds;
  profile.exit_code = run.exit_code;
  profile.signal = run.signal;
  profile.processes = run.counts.processes;
  profile.gaps = sends_->gaps("profiler", still_running);
  profile.origin = run.origin;
  return profile;
}

}  // namespace impel

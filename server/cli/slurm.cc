#include "server/cli/slurm.h"

#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <sstream>

#include "server/base/log.h"
#include "server/base/text.h"
#include "server/cli/progress.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

using namespace std::chrono_literals;

// Slurm's manual asks programs not to poll in a tight loop, so the pause grows while nothing changes.
constexpr std::chrono::milliseconds kShortestPause = 2s, kLongestPause = 60s;
// A shared file system may show a file late, and a controller may be restarting.
constexpr auto kPatienceWithAFile = 10s;
constexpr auto kPatienceWithSlurm = 5min;

// The script receives the user's arguments as positional parameters, so the shell never interprets them.
constexpr char kShardScript[] = R"(#!/bin/sh
impel=$1 folder=$2 shards=$3
shift 3
exec "$impel" compare --shard "$SLURM_ARRAY_TASK_ID/$shards" --json "$folder/$SLURM_ARRAY_TASK_ID.json" "$@"
)";

// Unsets the user's SQUEUE_* and SCANCEL_* variables, which are filters and could hide our job. The command
// runs in a session of its own, so that Ctrl-C cannot kill it.
Launch slurm_command(std::vector<std::string> words) {
  Launch launch{.command = std::move(words), .unset = {"SBATCH_WAIT"}, .own_session = true};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name{*variable, strchrnul(*variable, '=')};
    if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_")) launch.unset.insert(name);
  }
  return launch;
}

// A submitted job array. The destructor cancels it unless it has succeeded.
class SlurmArray {
 public:
  SlurmArray(const std::vector<std::string>& arguments, unsigned shards) {
    replace_file(folder_.path() / "shard.sh", kShardScript);
    Launch sbatch = slurm_command(
        {"sbatch", "--parsable", fmt::format("--array=1-{}", shards), "--nodes=1", "--exclusive", "--requeue",
         "--job-name=" + name_, "--output=" + name_ + "/%a.log", name_ + "/shard.sh",
         std::filesystem::read_symlink("/proc/self/exe"), name_, std::to_string(shards)});
    sbatch.command.insert(sbatch.command.end(), arguments.begin(), arguments.end());
    const auto [status, answer] = output_of(sbatch);
    // "ID", or "ID;CLUSTER" under SBATCH_CLUSTERS. A site's wrapper may print lines of its own.
    std::istringstream lines{answer};
    for (std::string line; std::getline(lines, line);) {
      const std::size_t digits = line.find_first_not_of("0123456789");
      if (line.empty() || digits == 0 || (digits != line.npos && line[digits] != ';')) continue;
      id_ = line.substr(0, digits);
      if (digits != line.npos) cluster_ = {"--clusters=" + line.substr(digits + 1)};
    }
    if (status == 0 && !id_.empty()) return;
    throw InputError{
        "sbatch did not take the array, for the reason above; set its options with variables such as "
        "SBATCH_PARTITION"};
  }
  SlurmArray(const SlurmArray&) = delete;
  ~SlurmArray() {
    if (!has_succeeded_) cancel();
  }

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::string file(unsigned shard, const char* ending) const {
    return fmt::format("{}/{}.{}", name_, shard, ending);
  }

  // The state of each shard that has not ended. Nothing if Slurm does not answer.
  [[nodiscard]] std::optional<std::map<unsigned, std::string>> queue() {
    Launch squeue =
        for_this_cluster({"squeue", "--noheader", "--all", "--array", "--name=" + name_, "--format=%K %T"});
    squeue.variables["SQUEUE_STATES"] = "PD,R,S,CF,CG,RQ,RH,RF,RD,RS,SI,SO,ST";
    const auto [status, answer] = output_of(squeue);
    if (status != 0) return std::nullopt;
    std::map<unsigned, std::string> states;
    std::istringstream lines{answer};
    // With --clusters, a line that names the cluster comes first.
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words{line};
      if (unsigned shard = 0; words >> shard) words >> states[shard];
    }
    seems_ended_ = states.empty();
    return states;
  }

  void set_succeeded() { has_succeeded_ = true; }
  void keep_logs() { folder_.keep(); }

 private:
  [[nodiscard]] Launch for_this_cluster(std::vector<std::string> words) const {
    words.insert(words.begin() + 1, cluster_.begin(), cluster_.end());
    return slurm_command(std::move(words));
  }

  // Runs even if the queue seemed empty, since cancelling a finished job is harmless.
  void cancel() const noexcept {
    const Launch scancel = for_this_cluster({"scancel", id_});
    try {
      if (output_of(scancel).first != 0 && !seems_ended_) throw std::runtime_error{"scancel failed"};
    } catch (const std::exception& error) {
      say(fmt::format("impel: {}; end the job with `{}`\n", error.what(), fmt::join(scancel.command, " ")));
    }
  }

  TemporaryFolder folder_{".", "impel-slurm-"};
  const std::string name_ = folder_.path().filename();  // of the folder, and of the job
  std::string id_;
  std::vector<std::string> cluster_;  // the flag that names it, if sbatch did
  bool seems_ended_ = false, has_succeeded_ = false;
};

[[noreturn]] void report_lost_shard(const SlurmArray& array, unsigned shard) {
  const std::string log = array.file(shard, "log");
  std::istringstream lines{std::filesystem::exists(log) ? read_whole_file(log) : ""};
  std::string last;
  for (std::string line; std::getline(lines, line);) last = line.empty() ? last : line;
  throw std::runtime_error{fmt::format(
      "shard {} of Slurm job {} ended without a result, so the rest were cancelled. {}", shard, array.id(),
      last.empty() ? "It left no log: every node must see this folder at the same path"
                   : fmt::format("{} ends with: {}", log, printable(last)))};
}

unsigned results_of(const SlurmArray& array, unsigned shards) {
  unsigned results = 0;
  for (unsigned shard = 1; shard <= shards; ++shard)
    results += std::filesystem::exists(array.file(shard, "json"));
  return results;
}

// A new result ends the pause early, since looking for files costs Slurm nothing.
void pause_between_looks(const SlurmArray& array, unsigned shards, std::chrono::milliseconds length,
                         const std::stop_token& stop) {
  const unsigned before = results_of(array, shards);
  std::mutex mutex;
  std::unique_lock lock{mutex};
  do {
    std::condition_variable_any{}.wait_for(lock, stop, std::min(length, kShortestPause),
                                           [] { return false; });
    length -= kShortestPause;
  } while (length > 0s && !stop.stop_requested() && results_of(array, shards) == before);
}

// False if it was stopped.
bool await_array(SlurmArray& array, unsigned shards, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  StatusLine line;
  std::string shown;
  std::map<unsigned, Clock::time_point> missed_since;
  auto pause = kShortestPause;
  for (auto answered = Clock::now(); !stop.stop_requested();) {
    const auto states = array.queue();
    const auto now = Clock::now();
    if (states) answered = now;
    if (now - answered > kPatienceWithSlurm)
      throw std::runtime_error{"squeue has not answered for five minutes"};
    unsigned done = 0, running = 0;
    for (unsigned shard = 1; states && shard <= shards; ++shard) {
      if (states->contains(shard)) {
        running += states->at(shard) != "PENDING";
        missed_since.erase(shard);
      } else if (std::filesystem::exists(array.file(shard, "json"))) {
        ++done;
      } else if (now - missed_since.try_emplace(shard, now).first->second > kPatienceWithAFile) {
        report_lost_shard(array, shard);
      }
    }
    if (done == shards) return true;
    const std::string status = fmt::format("Slurm job {}: {} of {} shards done, {} running, {} waiting",
                                           array.id(), done, shards, running, shards - done - running);
    const bool has_changed = states && status != shown;
    if (has_changed) line.show(shown = status);
    pause = has_changed ? kShortestPause : std::min(pause * 2, kLongestPause);
    pause_between_looks(array, shards, pause, stop);
  }
  return false;
}

}  // namespace

std::optional<std::vector<Shard>> run_on_slurm(const std::vector<std::string>& arguments, unsigned shards,
                                               const std::stop_token& stop) {
  if (!find_program("sbatch"))
    throw InputError{
        "--slurm needs Slurm's sbatch, which is not in PATH; without Slurm, use --shard and `impel merge`"};
  SlurmArray array{arguments, shards};
  try {
    if (!await_array(array, shards, stop)) return std::nullopt;
    std::vector<Shard> results;
    for (unsigned shard = 1; shard <= shards; ++shard)
      results.push_back(parse_shard(read_input(array.file(shard, "json")), array.file(shard, "json")));
    array.set_succeeded();
    return results;
  } catch (...) {
    array.keep_logs();
    throw;
  }
}

}  // namespace impel

#include "server/cli/slurm.h"

#include <fmt/format.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <sstream>

#include "workloads/base/files.h"
#include "server/base/text.h"
#include "server/cli/progress.h"
#include "workloads/base/input_error.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

constexpr std::chrono::seconds kBetweenLooks{2};
// A shared file system may show a file late, and a controller may be restarting.
constexpr unsigned kLooksForAFile = 5;
constexpr unsigned kLooksWithoutAnAnswer = 150;

// The arguments reach it as arguments, so none is ever read as shell.
constexpr char kShardScript[] = R"(#!/bin/sh
impel=$1 folder=$2 shards=$3
shift 3
exec "$impel" compare --shard "$SLURM_ARRAY_TASK_ID/$shards" --json "$folder/$SLURM_ARRAY_TASK_ID.json" "$@"
)";

// It is cancelled with this object, unless it has ended.
class SlurmArray {
 public:
  SlurmArray(const std::vector<std::string>& arguments, unsigned shards) {
    if (!find_program("sbatch"))
      throw InputError{
          "--slurm needs Slurm's sbatch, which is not in PATH; without Slurm, use --shard and `impel merge`"};
    if (mkdtemp(folder_.data()) == nullptr)
      throw InputError{fmt::format("cannot make a folder here for the shards: {}", std::strerror(errno))};
    replace_file(folder_ + "/shard.sh", kShardScript);
    // In a session of its own, Ctrl-C cannot end it between submitting the array and naming it.
    Launch sbatch{
        .command = {"sbatch", "--parsable", fmt::format("--array=1-{}", shards), "--nodes=1", "--exclusive",
                    "--requeue", "--job-name=" + folder_, "--output=" + folder_ + "/%a.log",
                    folder_ + "/shard.sh", std::filesystem::read_symlink("/proc/self/exe"), folder_,
                    std::to_string(shards)},
        .own_session = true};
    sbatch.command.insert(sbatch.command.end(), arguments.begin(), arguments.end());
    const auto [status, answer] = output_of(sbatch);
    id_ = answer.substr(0, answer.find_first_not_of("0123456789"));
    if (status == 0 && !id_.empty()) return;
    remove_folder();
    throw InputError{
        "sbatch did not take the array, for the reason above; set its options with variables such as "
        "SBATCH_PARTITION"};
  }
  SlurmArray(const SlurmArray&) = delete;
  ~SlurmArray() { cancel(); }

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::string file(unsigned shard, const char* ending) const {
    return fmt::format("{}/{}.{}", folder_, shard, ending);
  }

  // The state of each shard that has not ended. Nothing if Slurm does not answer.
  [[nodiscard]] std::optional<std::map<unsigned, std::string>> queue() {
    const auto [status, answer] = output_of(
        {.command = {"squeue", "--noheader", "--all", "--array", "--name=" + folder_, "--format=%K %T"},
         .variables = {{"SQUEUE_STATES", "PD,R,S,CF,CG,RQ,RH,RF,RD,RS,SI,SO,ST"}},
         .own_session = true});
    if (status != 0) return std::nullopt;
    std::map<unsigned, std::string> states;
    std::istringstream lines{answer};
    for (unsigned shard = 0; lines >> shard;) lines >> states[shard];
    has_ended_ = states.empty();
    return states;
  }

  void cancel() noexcept {
    try {
      if (!std::exchange(has_ended_, true) &&
          output_of({.command = {"scancel", id_}, .own_session = true}).first != 0)
        throw std::runtime_error{"scancel failed"};
    } catch (const std::exception& error) {
      fmt::print(stderr, "impel: {}; end the job with `scancel {}`\n", error.what(), id_);
    }
  }

  void remove_folder() const {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  std::string folder_ = "impel-slurm-XXXXXX";  // it is also the job's name
  std::string id_;
  bool has_ended_ = false;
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

// False if it was stopped.
bool await_array(SlurmArray& array, unsigned shards, const std::stop_token& stop) {
  StatusLine line;
  std::string shown;
  std::map<unsigned, unsigned> looks_for_file;
  for (unsigned unanswered = 0; !stop.stop_requested();) {
    const auto states = array.queue();
    unanswered = states ? 0 : unanswered + 1;
    if (unanswered > kLooksWithoutAnAnswer)
      throw std::runtime_error{"squeue has not answered for five minutes"};
    unsigned done = 0, running = 0;
    for (unsigned shard = 1; states && shard <= shards; ++shard) {
      if (states->contains(shard)) {
        running += states->at(shard) != "PENDING";
        looks_for_file[shard] = 0;
      } else if (std::filesystem::exists(array.file(shard, "json"))) {
        ++done;
      } else if (++looks_for_file[shard] > kLooksForAFile) {
        report_lost_shard(array, shard);
      }
    }
    if (done == shards) return true;
    const std::string status = fmt::format("Slurm job {}: {} of {} shards done, {} running, {} waiting",
                                           array.id(), done, shards, running, shards - done - running);
    if (states && status != shown) line.show(shown = status);
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, kBetweenLooks, [] { return false; });
  }
  return false;
}

}  // namespace

std::optional<std::vector<Shard>> run_on_slurm(const std::vector<std::string>& arguments, unsigned shards,
                                               const std::stop_token& stop) {
  SlurmArray array{arguments, shards};
  std::optional<std::vector<Shard>> results;
  if (await_array(array, shards, stop)) {
    results.emplace();
    for (unsigned shard = 1; shard <= shards; ++shard)
      results->push_back(parse_shard(read_input(array.file(shard, "json")), array.file(shard, "json")));
  }
  array.cancel();
  array.remove_folder();  // after a failure it stays, with the logs
  return results;
}

}  // namespace impel

// The server's runs: ID.json and ID.timeline for each, in one folder. Any thread may call anything.
// 1. Files are replaced whole, so a crash leaves each run in its last saved state.
// 2. Results stay on disk, and memory holds the rest. A result stays in memory until it has been written.
// 3. Readers never wait for a write to the disk.
#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace impel {

inline constexpr int kRunRecordFormat = 1;

enum class RunState { queued, running, passed, failed, crashed, cancelled };
inline constexpr std::array<std::string_view, 6> kRunStateNames{"queued", "running", "passed",
                                                                "failed", "crashed", "cancelled"};

[[nodiscard]] constexpr std::string_view name_of(RunState state) {
  return kRunStateNames[static_cast<std::size_t>(state)];
}

// What the server knows of one entry in its queue: a run, or a whole comparison or ramp.
struct RunRecord {
  std::string id;
  std::uint64_t number = 0;  // counts up, in order of submission
  std::string kind;          // "run", "comparison" or "ramp"
  RunState state = RunState::queued;
  std::string reason;  // why it did not pass
  std::string submitted_at;
  std::string started_at;
  std::string finished_at;
  nlohmann::json request;   // with the defaults filled in
  nlohmann::json headline;  // the few figures of the result that a list shows
  nlohmann::json answer;    // a comparison's or a ramp's, which a list shows too
  nlohmann::json result;

  [[nodiscard]] bool finished() const { return state != RunState::queued && state != RunState::running; }
};

// What is empty is left out. Reading throws for a missing key or a later format.
void to_json(nlohmann::json& json, const RunRecord& record);
void from_json(const nlohmann::json& json, RunRecord& record);

class RunStore {
 public:
  // Runs that an earlier server left unfinished become crashed. An unreadable file is reported and left
  // alone. Of the finished runs, the latest `keep` are kept.
  RunStore(std::filesystem::path folder, std::uint64_t keep);
  ~RunStore();

  void save(const RunRecord& record, std::string timeline = {});

  // Throws std::runtime_error if the run's file has been damaged since it was saved.
  [[nodiscard]] std::optional<RunRecord> find(const std::string& id) const;
  // Empty if the run has none.
  [[nodiscard]] std::string timeline(const std::string& id) const;
  // Newest first, without their results.
  [[nodiscard]] std::vector<RunRecord> list(std::size_t limit) const;

  [[nodiscard]] std::uint64_t next_number() { return ++last_number_; }
  // Files that could not be read or written.
  [[nodiscard]] std::uint64_t errors() const { return errors_; }

 private:
  struct Entry {
    RunRecord record;
    std::string timeline;
    bool on_disk = false;  // if so, the result and the timeline have been dropped from memory
  };

  [[nodiscard]] RunRecord read(const std::string& id) const;
  [[nodiscard]] std::filesystem::path file(const std::string& id, const char* extension) const;
  void load(const std::string& id);
  void forget_oldest();
  bool write(Entry& entry);
  void write_unsaved();

  const std::filesystem::path folder_;
  const std::uint64_t keep_;
  std::atomic<std::uint64_t> last_number_ = 0;
  std::atomic<std::uint64_t> errors_ = 0;
  // Changing `entries_` takes both, in this order; reading it takes either.
  std::mutex writer_mutex_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace impel

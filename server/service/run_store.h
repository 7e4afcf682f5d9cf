// The server's runs: ID.json and ID.timeline for each, in one folder. Any thread may call anything.
// 1. Files are replaced whole, so a crash leaves each run in its last saved state.
// 2. Results stay on disk, and memory holds the rest; but what the disk will not take is held until it does.
// 3. Readers never wait for a write to the disk.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "server/service/run_record.h"

namespace impel {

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
    bool on_disk = false;  // and then the result and the timeline are only there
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

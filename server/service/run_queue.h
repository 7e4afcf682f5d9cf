// Runs jobs one at a time, in the order given, so that none disturbs another's timings.
// 1. The store holds every entry's state; this class holds only those that have not ended.
// 2. An entry's ending is in the metrics and the store before its `result` event is published.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "server/service/jobs.h"
#include "server/service/run_store.h"

namespace impel {

struct QueueFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct QueueClosed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class RunQueue {
 public:
  struct Ticket {
    RunRecord record;
    std::size_t ahead = 0;
  };

  RunQueue(RunStore& store, std::size_t most_waiting);
  ~RunQueue() { shut_down(); }

  // These two throw QueueFull, or QueueClosed after shut_down().
  void check_room() const;
  [[nodiscard]] Ticket submit(std::unique_ptr<QueueJob> job);

  // Waits a little for a running entry to end. Does nothing to one that has.
  void cancel(const std::string& id);
  // Cancels everything, and takes no more.
  void shut_down();

  // For an entry that has ended, just its `result` event; null if there is no such entry.
  [[nodiscard]] std::shared_ptr<EventFeed> events(const std::string& id) const;
  [[nodiscard]] std::string timeline(const std::string& id) const;

  [[nodiscard]] std::size_t waiting() const;
  [[nodiscard]] std::uint64_t ended(RunState state) const { return ended_[static_cast<std::size_t>(state)]; }

 private:
  // `record` belongs to whichever thread took the entry out of `waiting_`.
  struct Entry {
    RunRecord record;
    std::unique_ptr<QueueJob> job;
    std::shared_ptr<EventFeed> feed = std::make_shared<EventFeed>();
    std::stop_source stop;
  };

  [[nodiscard]] std::shared_ptr<Entry> unfinished(const std::string& id) const;
  void work();
  [[nodiscard]] Ending execute(Entry& entry);
  void finish(Entry& entry, Ending ending);

  RunStore& store_;
  const std::size_t most_waiting_;
  std::array<std::atomic<std::uint64_t>, kRunStateNames.size()> ended_{};
  std::mutex submit_mutex_;  // taken first, and held across the write to the disk
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Entry>> waiting_;
  std::map<std::string, std::shared_ptr<Entry>> unfinished_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace impel

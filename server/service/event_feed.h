// The events of one run, from one writer to any number of readers, on any threads.
// 1. Each event is held once, however many read it, and the writer never waits for a reader.
// 2. Only the latest events are held. A reader that falls behind skips some, but never the last.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace impel {

struct Event {
  std::string name;
  std::string data;  // one line
};

class EventFeed {
 public:
  static constexpr std::size_t kHeldBytes = 1 << 20;

  class Reader {
   public:
    // Starts at the oldest event held. `wake` is called on the writer's thread after each new one.
    Reader(std::shared_ptr<EventFeed> feed, std::function<void()> wake);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    // The next event, or null if there is none yet.
    [[nodiscard]] std::shared_ptr<const Event> next();
    // Whether next() has returned the last event.
    [[nodiscard]] bool finished() const { return finished_; }

   private:
    std::shared_ptr<EventFeed> feed_;
    std::list<std::function<void()>>::iterator wake_;
    std::uint64_t position_ = 0;
    bool finished_ = false;
  };

  void publish(Event event, bool last = false);

 private:
  std::mutex mutex_;
  std::deque<std::shared_ptr<const Event>> events_;
  std::uint64_t dropped_ = 0;
  std::size_t bytes_ = 0;
  bool closed_ = false;
  std::list<std::function<void()>> wakes_;
};

}  // namespace impel

#include "server/service/run_queue.h"

#include <fmt/format.h>

#include <random>

#include "server/base/log.h"
#include "server/base/text.h"
#include "workloads/model/origin.h"

namespace impel {
namespace {

constexpr std::chrono::seconds kCancelWait{3};

std::string random_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void publish_result(EventFeed& feed, const RunRecord& record) {
  nlohmann::json event = record.result;
  event["id"] = record.id;
  event["state"] = name_of(record.state);
  if (!record.reason.empty()) event["reason"] = record.reason;
  feed.publish({"result", json_text(event)}, /*last=*/true);
}

}  // namespace

RunQueue::RunQueue(RunStore& store, std::size_t most_waiting)
    : store_(store), most_waiting_(most_waiting), thread_([this] { work(); }) {}

void RunQueue::check_room() const {
  if (stopping_) throw QueueClosed("the server is stopping");
  std::scoped_lock lock{mutex_};
  if (unfinished_.size() > most_waiting_) {
    throw QueueFull(fmt::format("the queue is full, with {} waiting (--max-queue)", most_waiting_));
  }
}

RunQueue::Ticket RunQueue::submit(std::unique_ptr<QueueJob> job) {
  std::scoped_lock submit_lock{submit_mutex_};
  check_room();
  Ticket ticket{{.id = random_id(),
                 .number = store_.next_number(),
                 .kind = job->kind(),
                 .submitted_at = timestamp(),
                 .request = job->describe()}};
  const auto entry = std::make_shared<Entry>(Entry{ticket.record, std::move(job)});
  {
    std::scoped_lock lock{mutex_};
    ticket.ahead = unfinished_.size();
    unfinished_.emplace(ticket.record.id, entry);
  }
  store_.save(ticket.record);
  log_line(fmt::format("{} queued: {}", ticket.record.id, json_text(ticket.record.request)));
  std::scoped_lock lock{mutex_};
  waiting_.push_back(entry);
  changed_.notify_all();
  return ticket;
}

void RunQueue::cancel(const std::string& id) {
  const std::shared_ptr<Entry> entry = unfinished(id);
  if (!entry) return;
  entry->stop.request_stop();
  std::unique_lock lock{mutex_};
  if (std::erase(waiting_, entry) == 0) {
    changed_.wait_for(lock, kCancelWait, [&] { return !unfinished_.contains(id); });
    return;
  }
  lock.unlock();
  finish(*entry, execute(*entry));
}

void RunQueue::shut_down() {
  {
    std::scoped_lock lock{submit_mutex_, mutex_};
    stopping_ = true;
    for (const auto& [id, entry] : unfinished_) entry->stop.request_stop();
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
}

void RunQueue::work() {
  while (true) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::shared_ptr<Entry> entry = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    finish(*entry, execute(*entry));
  }
}

Ending RunQueue::execute(Entry& entry) {
  if (entry.stop.stop_requested()) return {RunState::cancelled, "cancelled before it started"};
  entry.record.state = RunState::running;
  entry.record.started_at = timestamp();
  store_.save(entry.record);
  try {
    return entry.job->execute(*entry.feed, entry.stop.get_token());
  } catch (const std::exception& error) {
    return {RunState::crashed, error.what()};
  }
}

void RunQueue::finish(Entry& entry, Ending ending) {
  RunRecord& record = entry.record;
  record.state = ending.state;
  record.reason = stopping_ && ending.state == RunState::cancelled ? "the server was stopped" : ending.reason;
  record.result = std::move(ending.result);
  record.headline = std::move(ending.headline);
  record.answer = std::move(ending.answer);
  record.finished_at = timestamp();
  ++ended_[static_cast<std::size_t>(record.state)];
  store_.save(record, entry.job->timeline());
  log_line(fmt::format("{} {}{}{}", record.id, name_of(record.state), record.reason.empty() ? "" : ": ",
                       record.reason));
  {
    std::scoped_lock lock{mutex_};
    unfinished_.erase(record.id);
    changed_.notify_all();
  }
  publish_result(*entry.feed, record);
}

std::shared_ptr<RunQueue::Entry> RunQueue::unfinished(const std::string& id) const {
  std::scoped_lock lock{mutex_};
  const auto found = unfinished_.find(id);
  return found == unfinished_.end() ? nullptr : found->second;
}

std::shared_ptr<EventFeed> RunQueue::events(const std::string& id) const {
  if (const auto entry = unfinished(id)) return entry->feed;
  const std::optional<RunRecord> record = store_.find(id);
  if (!record) return nullptr;
  auto feed = std::make_shared<EventFeed>();
  publish_result(*feed, *record);
  return feed;
}

std::string RunQueue::timeline(const std::string& id) const {
  const auto entry = unfinished(id);
  return entry ? entry->job->timeline() : store_.timeline(id);
}

std::size_t RunQueue::waiting() const {
  std::scoped_lock lock{mutex_};
  return waiting_.size();
}

}  // namespace impel

#include "server/service/event_feed.h"

namespace impel {

void EventFeed::publish(Event event, bool last) {
  std::scoped_lock lock{mutex_};
  for (; bytes_ > kHeldBytes; ++dropped_) {
    bytes_ -= events_.front()->data.size();
    events_.pop_front();
  }
  bytes_ += event.data.size();
  events_.push_back(std::make_shared<const Event>(std::move(event)));
  closed_ = last;
  for (const auto& wake : wakes_) wake();
}

EventFeed::Reader::Reader(std::shared_ptr<EventFeed> feed, std::function<void()> wake)
    : feed_(std::move(feed)) {
  std::scoped_lock lock{feed_->mutex_};
  wake_ = feed_->wakes_.insert(feed_->wakes_.end(), std::move(wake));
}

EventFeed::Reader::~Reader() {
  std::scoped_lock lock{feed_->mutex_};
  feed_->wakes_.erase(wake_);
}

std::shared_ptr<const Event> EventFeed::Reader::next() {
  std::scoped_lock lock{feed_->mutex_};
  const std::uint64_t end = feed_->dropped_ + feed_->events_.size();
  if (position_ == end) return nullptr;
  position_ = std::max(position_, feed_->dropped_) + 1;
  finished_ = feed_->closed_ && position_ == end;
  return feed_->events_[position_ - 1 - feed_->dropped_];
}

}  // namespace impel

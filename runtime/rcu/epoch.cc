#include "rcu/epoch.h"

#include <pthread.h>

#include <algorithm>
#include <limits>

#include "base/fatal.h"

alignas(64) constinit std::atomic<uint64_t> impel_epoch{1};
__thread impel::Reader* impel_reader;

namespace impel {
namespace {

constinit std::atomic<Reader*> readers{nullptr};
pthread_key_t reader_key;

void release(Reader* reader) {
  reader->epoch.store(0, std::memory_order_release);
  reader->taken.store(false, std::memory_order_release);
}

Reader* claim() {
  for (Reader* reader = readers.load(); reader != nullptr; reader = reader->next) {
    if (!reader->taken.load(std::memory_order_relaxed) && !reader->taken.exchange(true)) return reader;
  }
  auto* reader = new Reader;
  reader->next = readers.load();
  while (!readers.compare_exchange_weak(reader->next, reader)) {
  }
  return reader;
}

}  // namespace

void start_epochs() {
  // If a later destructor of the thread sends a message, the thread registers again and this runs again.
  const auto on_exit = [](void* reader) {
    impel_reader = nullptr;
    release(static_cast<Reader*>(reader));
  };
  if (pthread_key_create(&reader_key, on_exit) != 0) fatal("out of thread-specific keys");
}

Reader* register_reader() {
  impel_reader = claim();
  impel_reader->thread_id.store(this_thread_id());
  pthread_setspecific(reader_key, impel_reader);
  return impel_reader;
}

uint64_t advance_epoch() { return impel_epoch.fetch_add(1) + 1; }

uint64_t oldest_epoch() {
  uint64_t oldest = std::numeric_limits<uint64_t>::max();
  // These are read-modify-writes and not loads. A reader that starts just too late to be seen then
  // synchronises with this one, and so sees the unlinking without a fence.
  for (Reader* reader = readers.fetch_add(0); reader != nullptr; reader = reader->next) {
    if (const uint64_t epoch = reader->epoch.fetch_add(0); epoch != 0) oldest = std::min(oldest, epoch);
  }
  return oldest;
}

void for_each_reader_since(uint64_t epoch, const std::function<void(long)>& visit) {
  for (Reader* reader = readers.load(); reader != nullptr; reader = reader->next) {
    if (reader->epoch.load() >= epoch) visit(reader->thread_id.load());
  }
}

void forget_other_readers() {
  if (impel_reader != nullptr) impel_reader->thread_id.store(this_thread_id());
  for (Reader* reader = readers.load(); reader != nullptr; reader = reader->next) {
    if (reader != impel_reader) release(reader);
  }
}

}  // namespace impel

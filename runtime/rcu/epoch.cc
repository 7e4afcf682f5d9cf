#include "rcu/epoch.h"

#include <algorithm>
#include <limits>

#include "base/pool.h"
#include "base/saved_errno.h"

alignas(64) constinit std::atomic<uint64_t> impel_epoch{1};

namespace impel {
namespace {

// A new thread looks at this many records for one to reuse, going on from where the last new thread stopped.
// So its cost is bounded, and about one record in this many is left unused.
constexpr int kRecordsTried = 4;

constinit std::atomic<Reader*> readers{nullptr};
constinit std::atomic<Reader*> next_to_try{nullptr};

Reader::Owner this_owner() { return {getpid(), static_cast<pid_t>(this_thread_id())}; }

// The kernel is asked, because a destructor for the thread's end would need pthread_setspecific(), which may
// call malloc. An owner in another process came through a fork that ran no handlers, and may be alive under a
// new id.
bool has_ended(Reader::Owner owner, pid_t process) {
  if (owner.thread == 0) return true;
  return owner.process == process && syscall(SYS_tgkill, process, owner.thread, 0) != 0 && errno == ESRCH;
}

Reader* reuse_reader(Reader::Owner self) {
  Reader* reader = next_to_try.load();
  for (int tried = 0; tried < kRecordsTried; ++tried, reader = reader->next) {
    if (reader == nullptr) reader = readers.load();
    if (reader == nullptr) break;
    next_to_try.store(reader->next);
    Reader::Owner owner = reader->owner.load();
    if (has_ended(owner, self.process) && reader->owner.compare_exchange_strong(owner, self)) {
      reader->epoch.store(0);
      return reader;
    }
  }
  return nullptr;
}

Reader* add_reader(Reader::Owner self) {
  const auto start = reinterpret_cast<uintptr_t>(pool_allocate(sizeof(Reader) + alignof(Reader), nullptr));
  auto* reader =
      new (reinterpret_cast<void*>(start + -start % alignof(Reader))) Reader{0, self, readers.load()};
  while (!readers.compare_exchange_weak(reader->next, reader)) {
  }
  return reader;
}

}  // namespace

Reader* register_reader() {
  ensure_started();
  const SavedErrno saved;
  Reader*& own = thread_data().reader;
  if (own != nullptr) return own;  // starting up has registered it
  const Reader::Owner self = this_owner();
  Reader* reused = reuse_reader(self);
  return own = reused != nullptr ? reused : add_reader(self);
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

const Reader* first_reader() { return readers.load(); }

void forget_other_readers() {
  for (Reader* reader = readers.load(); reader != nullptr; reader = reader->next) {
    const bool is_own = reader == thread_data().reader;
    reader->owner.store(is_own ? this_owner() : Reader::Owner{});
    if (!is_own) reader->epoch.store(0);
  }
}

}  // namespace impel

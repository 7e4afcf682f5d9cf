// A send may come here, so this uses the system calls themselves: the C library's wrappers allocate, or are
// points at which a thread can be cancelled.
#include "rcu/stragglers.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <string_view>

#include "base/saved_errno.h"
#include "base/single_threaded.h"
#include "rcu/epoch.h"

namespace impel {
namespace {

// A busy sender is inside a section about half of the time, so a few looks nearly always find it there.
constexpr int kLooksAtReaders = 32;

class ProcFile {
 public:
  explicit ProcFile(const char* path)
      : descriptor_(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)) {}
  ~ProcFile() {
    if (descriptor_ >= 0) syscall(SYS_close, descriptor_);
  }
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;

  // `call` is SYS_read or SYS_getdents64. False on an error, which errno then holds.
  template <typename Visit>
  bool for_each_chunk(long call, Visit visit) const {
    alignas(dirent64) std::array<char, 512> chunk;
    long length = descriptor_;
    while (descriptor_ >= 0 && (length = syscall(call, descriptor_, chunk.data(), chunk.size())) > 0)
      visit(std::string_view{chunk.data(), static_cast<size_t>(length)});
    return length == 0;
  }

 private:
  long descriptor_;
};

long number_in(std::string_view text) {
  long number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// What is needed of /proc/self/task/ID/status, which has a line "Name:\tvalue" for each field.
struct ProcStatus {
  explicit ProcStatus(long proc_id) : thread{proc_id} {
    std::array<char, 64> path;
    std::snprintf(path.data(), path.size(), "/proc/self/task/%ld/status", proc_id);
    std::array<char, 384> line;  // has room for an id in each of 32 nested namespaces
    size_t length = 0;
    const ProcFile file{path.data()};
    was_read = file.for_each_chunk(SYS_read, [&](std::string_view text) {
      for (const char letter : text) {
        if (letter == '\n') {
          take({line.data(), std::exchange(length, 0)});
        } else if (length < line.size()) {
          line[length++] = letter;
        }
      }
    });
    thread_has_ended = !was_read && (errno == ENOENT || errno == ESRCH);
  }

  void take(std::string_view line) {
    const std::string_view name = line.substr(0, line.find(':'));
    const std::string_view last_value = line.substr(line.rfind('\t') + 1);
    // State D does not count: a thread has it for a moment during a page fault, perhaps without a switch.
    if (name == "State") thread.is_off_processor = last_value.find_first_of("STtZX") == 0;
    if (name == "NSpid") thread.id = number_in(last_value);
    if (name.ends_with("voluntary_ctxt_switches")) thread.switches += number_in(last_value);
    if (name == "Threads") threads_in_process = number_in(last_value);
  }

  Stragglers::Thread thread;
  long threads_in_process = 0;
  bool was_read = false;
  bool thread_has_ended = false;
};

// A listing can skip a thread while others end. So it counts only if it is as long as the kernel's own count,
// and every thread in it was still there after that count was taken.
std::optional<PoolVector<Stragglers::Thread>> list_threads() {
  PoolVector<Stragglers::Thread> threads;
  ProcFile{"/proc/self/task"}.for_each_chunk(SYS_getdents64, [&threads](std::string_view entries) {
    while (!entries.empty()) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data());
      if (const long proc_id = number_in(entry->d_name)) threads.push_back({proc_id});
      entries.remove_prefix(entry->d_reclen);
    }
  });
  if (threads.empty() || ProcStatus{threads.front().proc_id}.threads_in_process != std::ssize(threads))
    return std::nullopt;
  for (Stragglers::Thread& thread : threads) {
    const ProcStatus status{thread.proc_id};
    if (!status.was_read) return std::nullopt;
    thread = status.thread;
  }
  return threads;
}

}  // namespace

Stragglers::Stragglers() : first_epoch_(advance_epoch()) {}

void Stragglers::examine_proc() {
  const SavedErrno saved;
  if (!suspects_) suspects_ = list_threads();
  // If /proc has been hidden since, every thread would seem to have ended.
  if (!suspects_ || !ProcFile{"/proc/self/task"}.for_each_chunk(SYS_getdents64, [](std::string_view) {}))
    return;
  std::erase_if(*suspects_, [](const Thread& before) {
    if (before.is_off_processor) return true;
    const ProcStatus now{before.proc_id};
    if (!now.was_read) return now.thread_has_ended;
    return now.thread.is_off_processor || now.thread.switches != before.switches;
  });
}

bool Stragglers::are_gone() {
  if (never_had_threads()) {
    suspects_.emplace();
    return true;
  }
  examine_proc();
  if (!suspects_) return false;

  const auto clear = [&suspects = *suspects_](long id) {
    std::erase_if(suspects, [id](const Thread& thread) { return thread.id == id; });
  };
  clear(this_thread_id());
  for (int look = 0; look < kLooksAtReaders; ++look) {
    for (const Reader* reader = first_reader(); reader != nullptr; reader = reader->next) {
      if (reader->epoch.load() >= first_epoch_) clear(reader->owner.load().thread);
    }
  }
  return suspects_->empty();
}

}  // namespace impel

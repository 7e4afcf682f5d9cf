#include "rcu/stragglers.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "rcu/epoch.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace impel {
namespace {

// A busy sender is inside a section about half of the time, so a few looks nearly always find it there.
constexpr int kLooksAtReaders = 32;

bool never_had_threads() {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

// The text of a /proc/.../status file, which has a line "Name:\tvalue" for each field.
class ProcStatus {
 public:
  ProcStatus(DIR* tasks, const std::string& folder) {
    const int file = openat(dirfd(tasks), (folder + "/status").c_str(), O_RDONLY | O_CLOEXEC);
    ssize_t length = file;
    std::array<char, 1024> chunk;
    while (file >= 0 && (length = read(file, chunk.data(), chunk.size())) > 0)
      text_.append(chunk.data(), length);
    error_ = length < 0 ? errno : 0;
    if (file >= 0) close(file);
  }

  [[nodiscard]] bool was_read() const { return error_ == 0; }
  [[nodiscard]] bool thread_has_ended() const { return error_ == ENOENT || error_ == ESRCH; }

  // The field's last number, or 0.
  [[nodiscard]] long number(std::string_view name) const {
    const std::string value = field(name);
    return std::strtol(value.c_str() + (value.rfind('\t') + 1), nullptr, 10);
  }

  [[nodiscard]] Stragglers::Thread thread(long proc_id) const {
    // State D does not count: a thread has it for a moment during a page fault, perhaps without a switch.
    const bool is_off_processor = field("State").find_first_of("STtZX") == 0;
    return {proc_id, number("NSpid"), is_off_processor,
            static_cast<uint64_t>(number("voluntary_ctxt_switches") + number("nonvoluntary_ctxt_switches"))};
  }

 private:
  [[nodiscard]] std::string field(std::string_view name) const {
    const std::string label = "\n" + std::string{name} + ":\t";
    const size_t found = text_.find(label);
    if (found == std::string::npos) return "";
    const size_t start = found + label.size();
    return text_.substr(start, text_.find('\n', start) - start);
  }

  std::string text_;
  int error_;
};

// A listing can skip a thread while others end. So it counts only if it is as long as the kernel's own count,
// and every thread in it was still there after that count was taken.
std::optional<std::vector<Stragglers::Thread>> list_threads(DIR* tasks) {
  std::vector<Stragglers::Thread> threads;
  while (const dirent* entry = readdir(tasks)) {
    if (const long proc_id = std::strtol(entry->d_name, nullptr, 10)) threads.push_back({proc_id});
  }
  if (threads.empty() || ProcStatus{tasks, ".."}.number("Threads") != std::ssize(threads))
    return std::nullopt;
  for (Stragglers::Thread& thread : threads) {
    const ProcStatus status{tasks, std::to_string(thread.proc_id)};
    if (!status.was_read()) return std::nullopt;
    thread = status.thread(thread.proc_id);
  }
  return threads;
}

}  // namespace

Stragglers::Stragglers() : first_epoch_(advance_epoch()) {}

void Stragglers::examine_proc() {
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> tasks{opendir("/proc/self/task")};
  if (tasks == nullptr) return;
  if (!suspects_) suspects_ = list_threads(tasks.get());
  if (!suspects_) return;
  std::erase_if(*suspects_, [&tasks](const Thread& before) {
    if (before.is_off_processor) return true;
    const ProcStatus status{tasks.get(), std::to_string(before.proc_id)};
    if (!status.was_read()) return status.thread_has_ended();
    const Thread now = status.thread(before.proc_id);
    return now.is_off_processor || now.switches != before.switches;
  });
}

bool Stragglers::are_gone() {
  if (never_had_threads()) {
    suspects_.emplace();
    return true;
  }
  // This may be part of a send, which must neither change errno nor be a point at which a thread is
  // cancelled.
  const int saved_errno = errno;
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  examine_proc();
  pthread_setcancelstate(cancel_state, nullptr);
  errno = saved_errno;
  if (!suspects_) return false;

  const auto clear = [&suspects = *suspects_](long id) {
    std::erase_if(suspects, [id](const Thread& thread) { return thread.id == id; });
  };
  clear(this_thread_id());
  for (int look = 0; look < kLooksAtReaders; ++look) for_each_reader_since(first_epoch_, clear);
  return suspects_->empty();
}

}  // namespace impel

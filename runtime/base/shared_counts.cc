#include "base/shared_counts.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "base/counters.h"
#include "base/thread_data.h"
#include "shared/open_shared_file.h"

// The linker defines the bounds of a section whose name is an identifier.
extern const char dispatch_code_begin[] asm("__start_impel_dispatch") __attribute__((visibility("hidden")));
extern const char dispatch_code_end[] asm("__stop_impel_dispatch") __attribute__((visibility("hidden")));

namespace impel {

constinit Sharing sharing;

namespace {

// A copy, because servers write their process titles over the environment.
constinit std::array<char, PATH_MAX> counts_path{};

// The first threads to need a line get one each. Later ones share the other half.
constexpr uint32_t kOwnedLines = shared::kThreadLines / 2;
constinit std::atomic<uint32_t> lines_given{0};

// Never creates a file, and maps only one that the impel program has prepared.
shared::File* map_counts(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != sizeof(shared::File))
    return nullptr;
  uint64_t magic = 0;
  if (pread(descriptor, &magic, sizeof magic, 0) != sizeof magic || magic != shared::kMagic) return nullptr;
  void* memory = mmap(nullptr, sizeof(shared::File), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return memory != MAP_FAILED ? static_cast<shared::File*>(memory) : nullptr;
}

size_t lock_a_seat(shared::File& file, int descriptor) {
  for (size_t tries = 1; tries < shared::kSeats; ++tries) {
    const size_t seat = 1 + file.seats_tried.fetch_add(1, std::memory_order_relaxed) % (shared::kSeats - 1);
    struct flock byte{
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(seat), .l_len = 1};
    if (fcntl(descriptor, F_OFD_SETLK, &byte) == 0) return seat;
    if (errno != EAGAIN) break;
  }
  return shared::kCommonSeat;
}

// Maps the file afresh, since a lock on the parent's description would be the parent's. A child that can no
// longer open it, as after chroot(), keeps the mapping that it has.
size_t map_and_find_seat() {
  const int descriptor = shared::open_shared_file(counts_path.data(), sizeof(shared::File));
  if (descriptor < 0) return shared::kCommonSeat;
  size_t seat = shared::kCommonSeat;
  if (shared::File* file = map_counts(descriptor)) {
    if (sharing.file != nullptr) munmap(sharing.file, sizeof(shared::File));
    sharing.file = file;
    seat = lock_a_seat(*file, descriptor);
  }
  close(descriptor);
  return seat;
}

void clear_seat(shared::Seat& seat, shared::Levels& common) {
  for (const auto level : {&shared::Levels::tables, &shared::Levels::bytes, &shared::Levels::retired_bytes}) {
    const uint64_t left = (seat.levels.*level).exchange(0);
    if (seat.has_own_tables != 0) common.*level += left;
  }
  seat.has_own_tables = 0;
}

shared::Seat& take_seat(size_t number) {
  shared::File& file = *sharing.file;
  shared::Seat& seat = file.seats[number];
  counting = Counting::in_private();
  CounterSet& set = number == shared::kCommonSeat ? counting.common : counting.own;
  set = {&file.counters[number], &seat.levels};
  counting.has_own_tables = &seat.has_own_tables;
  sharing.has_detail = file.detail != shared::Detail::totals;
  if (number != shared::kCommonSeat) clear_seat(seat, file.seats[shared::kCommonSeat].levels);
  seat.pid = getpid();
  seat.dispatch_begin = reinterpret_cast<uintptr_t>(dispatch_code_begin);
  seat.dispatch_end = reinterpret_cast<uintptr_t>(dispatch_code_end);
  return seat;
}

// True after exec() in a process that had Impel loaded before.
bool was_counted(const shared::File& file) {
  return std::any_of(file.seats.begin(), file.seats.begin() + file.seats_in_use(),
                     [pid = getpid()](const shared::Seat& seat) { return seat.pid == pid; });
}

}  // namespace

void start_sharing() {
  // secure_getenv, so that nobody can make a set-user-ID program write to a file.
  const char* path = secure_getenv(shared::kFileVariable);
  if (path == nullptr || std::strlen(path) >= counts_path.size()) return;
  std::memcpy(counts_path.data(), path, std::strlen(path));
  if (const size_t seat = map_and_find_seat(); sharing.file != nullptr) {
    if (!was_counted(*sharing.file)) ++sharing.file->processes;
    take_seat(seat);
  }
}

void restart_sharing_in_child(const impel_statistics& inherited) {
  shared::Levels& levels = take_seat(map_and_find_seat()).levels;
  ++sharing.file->processes;
  levels.tables += inherited.live_tables;
  levels.bytes += inherited.live_bytes;
  levels.retired_bytes += inherited.retired_bytes;
  lines_given = thread_data().counts_line = 0;
}

void count_on_threads_line() {
  uint32_t& line = thread_data().counts_line;  // from 1; 0 if the thread has none yet
  if (line == 0) {
    const uint32_t given = lines_given.fetch_add(1, std::memory_order_relaxed);
    line = 1 + (given < kOwnedLines ? given : kOwnedLines + given % kOwnedLines);
  }
  const auto pick = [line](shared::Counters& set) -> auto& { return set.threads[line - 1].association_ops; };
  if (line <= kOwnedLines) return count_under_lock(pick, 1);
  pick(*(counting.common.counters != nullptr ? counting.common : counting.own).counters)
      .fetch_add(1, std::memory_order_relaxed);
}

}  // namespace impel

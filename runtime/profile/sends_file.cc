#include "profile/sends_file.h"

#include <sys/mman.h>

#include <cstdlib>

#include "selectors/selectors.h"
#include "shared/open_shared_file.h"

namespace impel {

constinit SendsFile sends_file;

namespace {

constinit std::atomic<uint32_t> number_in_log{0};

Class ordinary_class(Class cls) {
  if (cls != nullptr && cls->has(kMeta)) cls = cls->instance_class;
  while (cls != nullptr && cls->has(kHidden)) cls = cls->parent();
  return cls;
}

// Never creates a file, and maps only one that the impel program has prepared.
void map_sends(int descriptor) {
  constexpr uint64_t kMostLanes = 1 << 16, kLongestLog = uint64_t{1} << 32;
  std::array<uint64_t, 3> start{};
  struct stat status{};
  if (pread(descriptor, start.data(), sizeof start, 0) != sizeof start || fstat(descriptor, &status) != 0)
    return;
  const auto [magic, lanes, log_capacity] = start;
  const size_t bytes = shared::Sends::bytes_with(lanes, log_capacity);
  if (magic != shared::kSendsMagic || lanes > kMostLanes || log_capacity > kLongestLog ||
      static_cast<size_t>(status.st_size) != bytes)
    return;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) return;
  madvise(memory, bytes, MADV_DONTDUMP);
  auto* sends = static_cast<shared::Sends*>(memory);
  auto* log = reinterpret_cast<shared::LoggedSend*>(sends->lanes() + shared::kCommonLanes + lanes);
  sends_file = {sends, static_cast<uint32_t>(lanes), {log, log_capacity}};
  ++sends->processes;
}

}  // namespace

void join_sends_file() {
  // secure_getenv, so that nobody can make a set-user-ID program write to a file.
  const char* path = secure_getenv(shared::kSendsVariable);
  const int descriptor = path != nullptr ? shared::open_shared_file(path, sizeof(shared::Sends)) : -1;
  if (descriptor < 0) return;
  map_sends(descriptor);
  close(descriptor);
}

// From the root down. It does not recurse, since a hierarchy can be deeper than a signal handler's stack.
shared::Number number_of_class(Class cls) {
  cls = ordinary_class(cls);
  shared::Number number = 0;
  for (Class above = nullptr; above != cls;) {
    Class next = cls;
    while (next->parent() != above && next->parent() != nullptr) next = next->parent();
    const shared::Number name = sends_file.sends->texts.number_of(next->name != nullptr ? next->name : "");
    number = name != 0 ? sends_file.sends->classes.number_of(name, number) : 0;
    if (number == 0) break;
    above = next;
  }
  return number;
}

shared::Number number_of_message(shared::Number cls, bool is_class_method, const objc_selector* selector) {
  const shared::Number name =
      selector != nullptr ? sends_file.sends->texts.number_of(selector_name(selector)) : 0;
  if (cls == 0 || (name == 0 && selector != nullptr)) return 0;
  return sends_file.sends->messages.number_of(cls, 2 * name + (is_class_method ? 1 : 0));
}

void log_send(shared::Number message) {
  shared::Sends& sends = *sends_file.sends;
  if (message == 0) return static_cast<void>(++sends.sends_not_logged);
  const uint64_t place = sends.log_length.fetch_add(1, std::memory_order_relaxed);
  if (place >= sends_file.log.size()) return;
  uint32_t process = number_in_log.load(std::memory_order_relaxed);
  if (process == 0) {
    const auto fresh = static_cast<uint32_t>(++sends.logging_processes);
    if (number_in_log.compare_exchange_strong(process, fresh)) process = fresh;
  }
  sends_file.log[place].store(process << shared::kMessageBits | message, std::memory_order_release);
}

void restart_log_in_child() { number_in_log = 0; }

}  // namespace impel

#include "workloads/program/dispatch_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

namespace impel {
namespace {

// A prime, so that the samples do not fall in step with a timer of the program's.
constexpr std::uint64_t kNanosecondsBetweenSamples = 9'973'001;

int open_sampling_event(pid_t process, int core) {
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
  event.sample_period = kNanosecondsBetweenSamples;
  event.sample_type = PERF_SAMPLE_IP;
  event.disabled = event.enable_on_exec = event.inherit = 1;
  // An ordinary user may not sample the kernel. The event's count still includes the time spent there.
  event.exclude_kernel = event.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, process, core, -1, PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

// The samples of one core. An event that children inherit can have a buffer only if it is for one core.
class DispatchSampler::Core {
 public:
  explicit Core(int event) : event_{event} {
    void* memory = mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (memory == MAP_FAILED) {
      const int error = errno;
      close(event);
      throw std::system_error{error, std::generic_category(), "mmap"};
    }
    ring_ = static_cast<perf_event_mmap_page*>(memory);
  }
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() {
    munmap(ring_, mapped_bytes());
    close(event_);
  }

  [[nodiscard]] std::uint64_t nanoseconds() {
    if (std::uint64_t count = 0; ::read(event_, &count, sizeof count) == sizeof count) nanoseconds_ = count;
    return nanoseconds_;
  }

  void take_addresses(auto visit) {
    // Pairs with the kernel's store: the records are complete before the head passes them.
    const std::uint64_t head = __atomic_load_n(&ring_->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t place = ring_->data_tail; place < head;) {
      const auto header = word_at<perf_event_header>(place);
      if (header.type == PERF_RECORD_SAMPLE) visit(word_at<std::uint64_t>(place + sizeof header));
      place += header.size;
    }
    __atomic_store_n(&ring_->data_tail, head, __ATOMIC_RELEASE);
  }

 private:
  // A page that describes the ring, and room for ten seconds of samples.
  static std::size_t mapped_bytes() { return std::size_t{1 + 4} * getpagesize(); }

  // Records are made of 8-byte words, so no word wraps round the ring's end.
  template <typename Word>
  [[nodiscard]] Word word_at(std::uint64_t place) const {
    Word word;
    std::memcpy(&word, reinterpret_cast<const char*>(ring_) + ring_->data_offset + place % ring_->data_size,
                sizeof word);
    return word;
  }

  int event_;
  perf_event_mmap_page* ring_;
  std::uint64_t nanoseconds_ = 0;
};

DispatchSampler::DispatchSampler(pid_t process) {
  const long cores = sysconf(_SC_NPROCESSORS_CONF);
  for (int core = 0; core < cores; ++core) {
    if (const int event = open_sampling_event(process, core); event >= 0) {
      cores_.emplace_back(event);
    } else if (errno != ENODEV) {  // the core is offline
      throw std::system_error{errno, std::generic_category(), "perf_event_open"};
    }
  }
}

DispatchSampler::~DispatchSampler() = default;

SampledCpu DispatchSampler::read(std::span<const AddressRange> dispatch_code) {
  std::uint64_t nanoseconds = 0;
  for (Core& core : cores_) {
    core.take_addresses([&](std::uint64_t address) {
      dispatch_samples_ += std::ranges::any_of(dispatch_code, [&](const AddressRange& code) {
        return code.begin <= address && address < code.end;
      });
    });
    nanoseconds += core.nanoseconds();
  }
  return {static_cast<double>(nanoseconds) / 1e9,
          static_cast<double>(dispatch_samples_ * kNanosecondsBetweenSamples) / 1e9};
}

}  // namespace impel

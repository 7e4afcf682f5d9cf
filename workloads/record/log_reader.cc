#include "workloads/record/log_reader.h"

#include <fmt/core.h>

#include "workloads/base/input_error.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

constexpr std::size_t kSendsBetweenReports = 10'000'000;
constexpr std::uint32_t kMessageMask = (1U << shared::kMessageBits) - 1;

// The numbers of the logged messages, grouped by process. A process that was killed may have left a zero.
std::vector<std::vector<shared::Number>> messages_by_process(std::span<const shared::LoggedSend> log) {
  std::vector<std::vector<shared::Number>> processes(std::size_t{1} << (32 - shared::kMessageBits));
  for (const shared::LoggedSend& entry : log) {
    const std::uint32_t send = entry.load(std::memory_order_acquire);
    if (send != 0) processes[send >> shared::kMessageBits].push_back(send & kMessageMask);
  }
  return processes;
}

class LogReader {
 public:
  explicit LogReader(const SendsReader& sends) : sends_{sends} {}

  Trace read(std::string_view description, const ReadingProgress& progress) && {
    auto processes = messages_by_process(sends_.log());
    builder_.expect_sends(sends_.log().size());
    std::size_t read = 0;
    for (std::vector<shared::Number>& messages : processes) {
      for (shared::Number& message : messages) {
        if (messages_[message] == kUndefined) messages_[message] = define(message);
        message = messages_[message];
        if (++read % kSendsBetweenReports == 0) progress(read);
      }
      builder_.add_sends(std::exchange(messages, {}));
    }
    return std::move(builder_).finish(description);
  }

 private:
  static constexpr std::uint32_t kUndefined = UINT32_MAX;

  // A class and its ancestors, root last. A superclass always has the lower number.
  [[nodiscard]] std::vector<shared::Number> ancestry_of(shared::Number cls) const {
    std::vector<shared::Number> chain{cls};
    for (shared::Number above; (above = sends_.file().classes[cls].second) != 0 && above < cls; cls = above)
      chain.push_back(above);
    return chain;
  }

  std::uint32_t define(shared::Number number) {
    const ProfiledMessage message = sends_.message(number);
    const auto selector = builder_.add_selector(message.selector);
    const std::vector<shared::Number> chain = ancestry_of(sends_.file().messages[number].first);
    auto cls = Trace::kNoClass;
    auto owner = Trace::kNoClass;
    for (auto each = chain.rbegin(); each != chain.rend(); ++each) {
      cls = find_class(*each, cls);
      if (*each == sends_.file().implementers[number]) owner = cls;
    }
    // In GCC's ABI, Object answers class messages without being among the ancestors.
    builder_.add_method({owner == Trace::kNoClass ? cls : owner, selector, message.class_method});
    return builder_.add_message(cls, selector, message.class_method);
  }

  // Two processes may use one name for classes with different ancestors. The second becomes "Name#2".
  std::uint32_t find_class(shared::Number number, std::uint32_t superclass) {
    const auto [entry, added] = classes_.try_emplace(number, classes_.size());
    if (added) {
      const std::string name = sends_.class_name(number);
      auto unique = name;
      for (int copy = 2; builder_.add_class(unique) != entry->second; ++copy)
        unique = fmt::format("{}#{}", name, copy);
      if (superclass != Trace::kNoClass) builder_.set_superclass(entry->second, superclass);
    }
    return entry->second;
  }

  const SendsReader& sends_;
  TraceBuilder builder_;
  std::vector<std::uint32_t> messages_ =
      std::vector(kMessageMask + 1, kUndefined);  // the trace's, by the file's
  std::map<shared::Number, std::uint32_t> classes_;
};

}  // namespace

Recording read_log(const SendsReader& sends, std::uint64_t max_sends, std::string_view description,
                   const ReadingProgress& progress) try {
  Recording recording{.processes = sends.file().logging_processes,
                      .forwarded = sends.totals().forwarded,
                      .reached_limit = sends.log().size() == max_sends};
  if (std::ranges::any_of(sends.log(), [](const shared::LoggedSend& send) { return send != 0; }))
    recording.trace = LogReader{sends}.read(description, progress);
  return recording;
} catch (const TraceFault& fault) {
  throw InputError{fmt::format("the recording cannot be kept: {}", fault.what())};
}

}  // namespace impel

#include "server/service/trace_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/base/log.h"
#include "server/base/text.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/input/document.h"
#include "workloads/input/spelling.h"
#include "workloads/model/origin.h"
#include "workloads/trace/trace.h"

namespace impel {
namespace {

constexpr const char* kContent = ".trace";
constexpr const char* kDescription = ".json";

}  // namespace

TraceStore::TraceStore(std::filesystem::path folder, std::uint64_t keep_bytes)
    : folder_(std::move(folder)), keep_bytes_(keep_bytes) {
  for (const auto& item : std::filesystem::directory_iterator{folder_}) {
    if (item.path().extension() != kDescription) continue;
    try {
      auto trace = parse_json(read_whole_file(item), "it").root->get<StoredTrace>();
      if (trace.format != kStoredTraceFormat) throw std::runtime_error("it is in another version's format");
      if (trace.id != item.path().stem()) throw std::runtime_error("it describes another trace");
      entries_.push_back({std::move(trace)});
    } catch (const std::exception& error) {
      log_line(fmt::format("skipping {}: {}", item.path().string(), describe_damage(error)));
    }
  }
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.trace.uploaded_at; });
  forget_oldest();
}

StoredTrace TraceStore::add(const Workload& trace) {
  const auto name_hash = static_cast<std::uint32_t>(std::hash<std::string>{}(trace.name));
  const StoredTrace stored{fmt::format("{}{:08x}", trace.digest, name_hash),
                           trace.name,
                           trace.summary,
                           trace.digest,
                           trace.classes,
                           trace.content->size(),
                           timestamp()};
  // The description is written first. After a crash, a description without its trace is reported and later
  // removed, whereas a trace without a description would stay for ever.
  replace_file(file(stored.id, kDescription), json_text(stored) + "\n");
  try {
    replace_file(file(stored.id, kContent), *trace.content);
  } catch (const std::system_error&) {
    if (!std::filesystem::exists(file(stored.id, kContent)))
      std::filesystem::remove(file(stored.id, kDescription));
    throw;
  }

  std::scoped_lock lock{mutex_};
  std::erase_if(entries_, [&](const Entry& entry) { return entry.trace.id == stored.id; });
  entries_.push_back({stored, {}, trace.recorded_sends});
  forget_oldest();
  return stored;
}

Workload TraceStore::find(const std::string& id) {
  std::scoped_lock lock{mutex_};
  const auto entry = std::ranges::find(entries_, id, [](const Entry& other) { return other.trace.id; });
  if (entry == entries_.end()) {
    throw InputError(fmt::format("no uploaded trace has the id {}; POST it to /v1/traces", in_quotes(id)));
  }
  const StoredTrace& trace = entry->trace;
  std::shared_ptr<const std::string> content = entry->content.lock();
  const auto damage = [&] {
    log_line(fmt::format("skipping {}: it is damaged", file(id, kContent).string()));
    return InputError{
        fmt::format("the server's copy of {} is damaged; upload it again", in_quotes(trace.name))};
  };
  if (!content) {
    if (std::error_code error; std::filesystem::file_size(file(id, kContent), error) != trace.bytes)
      throw damage();
    entry->content = content = std::make_shared<const std::string>(read_whole_file(file(id, kContent)));
  }
  try {
    if (!entry->sends) entry->sends = parse_trace(*content, trace.name).sends.size();
  } catch (const InputError&) {
    throw damage();
  }
  return {Workload::Kind::trace, trace.name,   trace.summary,     trace.digest,
          trace.classes,         entry->sends, std::move(content)};
}

std::vector<StoredTrace> TraceStore::list() const {
  std::scoped_lock lock{mutex_};
  std::vector<StoredTrace> traces;
  for (const Entry& entry : entries_) traces.push_back(entry.trace);
  return traces;
}

void TraceStore::forget_oldest() {
  std::uint64_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.trace.bytes;
  while (entries_.size() > 1 && (bytes > keep_bytes_ || entries_.size() > kMostTraces)) {
    const StoredTrace& oldest = entries_.front().trace;
    std::error_code ignored;
    for (const char* extension : {kContent, kDescription})
      std::filesystem::remove(file(oldest.id, extension), ignored);
    bytes -= oldest.bytes;
    entries_.erase(entries_.begin());
  }
}

std::filesystem::path TraceStore::file(const std::string& id, const char* extension) const {
  return folder_ / (id + extension);
}

}  // namespace impel

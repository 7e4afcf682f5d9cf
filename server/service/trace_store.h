// Uploaded traces: ID.trace, as it was sent, and ID.json for each, in one folder. Any thread may call
// anything.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "workloads/run/workload.h"

namespace impel {

inline constexpr int kStoredTraceFormat = 1;

struct StoredTrace {
  std::string id;
  std::string name;
  std::string summary;
  std::string digest;
  std::uint64_t classes = 0;
  std::uint64_t bytes = 0;
  std::string uploaded_at;
  int format = kStoredTraceFormat;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredTrace, id, name, summary, digest, classes, bytes, uploaded_at,
                                   format)

class TraceStore {
 public:
  static constexpr std::size_t kMostTraces = 256;

  // Once the traces come to more than `keep_bytes`, or kMostTraces, the oldest go.
  TraceStore(std::filesystem::path folder, std::uint64_t keep_bytes);

  // The same trace under the same name always has the same id. Throws std::system_error.
  StoredTrace add(const Workload& trace);
  // Throws InputError.
  [[nodiscard]] Workload find(const std::string& id);
  // Oldest first.
  [[nodiscard]] std::vector<StoredTrace> list() const;

 private:
  struct Entry {
    StoredTrace trace;
    std::weak_ptr<const std::string> content;  // so that queued runs of one trace share its bytes
    std::optional<std::uint64_t> sends;        // once it has been read
  };

  [[nodiscard]] std::filesystem::path file(const std::string& id, const char* extension) const;
  void forget_oldest();

  const std::filesystem::path folder_;
  const std::uint64_t keep_bytes_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace impel

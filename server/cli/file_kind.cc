#include "server/cli/file_kind.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/input/json.h"
#include "workloads/input/spelling.h"
#include "workloads/run/workload.h"
#include "workloads/trace/compact_format.h"
#include "workloads/trace/message_log.h"
#include "workloads/trace/trace.h"

namespace impel {
namespace {

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Whether at least half of the lines are a - or + followed by three names. Checking the first character is
// not enough, because a Markdown report also has lines that start with a dash.
bool is_mostly_sends(std::string text) {
  if (!is_message_log(text)) return false;
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines{text};
  int balance = 0;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream{line};
    const std::vector<std::string> words{std::istream_iterator<std::string>{stream}, {}};
    if (words.empty() || words[0].starts_with('#')) continue;
    balance += words.size() == 4 && (words[0] == "-" || words[0] == "+") ? 1 : -1;
  }
  return balance >= 0;
}

bool reads_as_scenario(const std::string& text) try {
  return workload_from_bytes(text, "file").kind == Workload::Kind::scenario;
} catch (const InputError&) {
  return false;
}

// Classifies JSON text, which may be truncated or contain merge conflict markers.
FileKind kind_of_json(const std::string& text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
  if (!json.is_object()) {
    // A saved comparison has these keys too, but unlike a baseline it also has "machine".
    const bool has_its_keys = holds(text, "\"rows\":") && holds(text, "\"workload_digest\":");
    return has_its_keys && !holds(text, "\"machine\":") ? FileKind::baseline : FileKind::other;
  }
  if (json.contains("rows") && json.size() <= 2 + json.count("kind")) return FileKind::baseline;
  const bool has_its_tables =
      json.value("classes", Json{}).is_object() || json.value("threads", Json{}).is_array();
  return has_its_tables ? FileKind::scenario : FileKind::other;
}

}  // namespace

FileKind kind_of_file(const std::filesystem::path& path) {
  constexpr std::size_t kEnough = 1 << 20;
  if (std::error_code error; !is_regular_file(path, error)) return FileKind::other;
  std::string text(kEnough, '\0');
  text.resize(std::ifstream{path, std::ios::binary}.read(text.data(), kEnough).gcount());
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == text.npos) return FileKind::other;
  if (is_compact_trace(text) || is_mostly_sends(text)) return FileKind::trace;
  if (!looks_like_trace(text) && reads_as_scenario(text)) return FileKind::scenario;
  if (text[start] == '{') return kind_of_json(text);
  if (text.compare(start, 2, "<!") == 0 || text.compare(start, 2, "<?") == 0) return FileKind::other;
  // The name of the one symbol that a policy defines, in its source or in its library.
  if (holds(text, "impel/policy.h") ||
      (holds(text, "impel_cache_policy") && (holds(text, "decide") || holds(text, "ELF"))))
    return FileKind::policy;
  if (folded(path.extension().native()) == ".toml" || holds(text, "[[threads]]") || holds(text, "[classes]"))
    return FileKind::scenario;
  return kind_of_json(text);  // it may start with a comment
}

}  // namespace impel

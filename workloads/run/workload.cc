#include "workloads/run/workload.h"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <span>

#include "workloads/base/input_error.h"
#include "workloads/input/document.h"
#include "workloads/input/embedded_file.h"
#include "workloads/input/spelling.h"
#include "workloads/scenario/scenario.h"
#include "workloads/scenario/settings.h"
#include "workloads/trace/trace.h"

namespace impel {

std::span<const EmbeddedFile> embedded_scenarios();

namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestScenarioFile = 64 << 10;

// FNV-1a, of all that decides which operations a run makes.
std::string digest_of(nlohmann::json canonical) {
  for (const char* key : {"name", "description", "duration", "warm_up", "thresholds"}) canonical.erase(key);
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : canonical.dump()) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

Workload from_document(const Document& document, const std::string& fallback_name) {
  nlohmann::json canonical;
  const Scenario scenario = read_scenario(document, canonical);
  return {.kind = Workload::Kind::scenario,
          .name = scenario.name.empty() ? fallback_name : scenario.name,
          .summary = scenario.description,
          .digest = digest_of(canonical),
          .classes = scenario.graph.size(),
          .content = std::make_shared<const std::string>(canonical.dump()),
          .written = std::make_shared<const std::string>(json_text(*document.root))};
}

Workload from_trace(std::string bytes, std::string_view origin, std::string name) {
  const Trace trace = parse_trace(bytes, origin);
  return {.kind = Workload::Kind::trace,
          .name = std::move(name),
          .summary = trace.description,
          .digest = fingerprint(trace),
          .classes = trace.classes.size(),
          .recorded_sends = trace.sends.size(),
          .content = std::make_shared<const std::string>(std::move(bytes))};
}

const std::vector<std::string>& builtin_names() {
  static const auto names = [] {
    std::vector<std::string> all;
    for (const EmbeddedFile& file : embedded_scenarios()) all.push_back(fs::path{file.name}.stem());
    for (const BuiltinTrace& trace : builtin_traces()) all.push_back(trace.name);
    return all;
  }();
  return names;
}

// Reads a pipe as well as a file. What is not a trace is read only far enough to see that it is too large.
std::string read_workload_file(const fs::path& path) {
  constexpr std::size_t kLargestTraceFile = std::size_t{2} << 30;
  std::ifstream file{path, std::ios::binary};
  std::string bytes, block(kLargestScenarioFile + 1, '\0');
  while (file) {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    const bool first = bytes.empty();
    bytes.append(block, 0, file.gcount());
    if (first && !looks_like_trace(bytes)) break;
    if (bytes.size() > kLargestTraceFile) {
      throw InputError{
          fmt::format("{}: a trace file is at most {} GiB", path.native(), kLargestTraceFile >> 30)};
    }
  }
  if (!file.is_open() || file.bad())
    throw InputError{fmt::format("cannot read {}: {}", path.native(), std::strerror(errno))};
  return bytes;
}

}  // namespace

const std::vector<Workload>& builtin_workloads() {
  static const auto workloads = [] {
    std::vector<Workload> all;
    for (const std::string& name : builtin_names()) all.push_back(builtin_workload(name));
    return all;
  }();
  return workloads;
}

Workload builtin_workload(std::string_view name) {
  const std::size_t index = index_of_name("workload", name, builtin_names());
  if (index < embedded_scenarios().size()) {
    const EmbeddedFile& file = embedded_scenarios()[index];
    return workload_from_bytes(std::string{file.bytes}, file.name);
  }
  const BuiltinTrace trace = builtin_traces()[index - embedded_scenarios().size()];
  return from_trace(std::string{trace.bytes}, trace.name, trace.name);
}

Workload load_workload(std::string_view name_or_path) {
  const auto& names = builtin_names();
  const fs::path path{name_or_path};
  std::error_code ignored;
  const bool is_file = fs::exists(path, ignored) || path.has_parent_path() || path.has_extension();
  if (!is_file || std::ranges::find(names, name_or_path) != names.end())
    return builtin_workload(name_or_path);
  return workload_from_bytes(read_workload_file(path), path);
}

Workload workload_from_bytes(std::string bytes, const fs::path& origin) {
  if (looks_like_trace(std::string_view{bytes}.substr(0, kLargestScenarioFile + 1))) {
    return from_trace(std::move(bytes), origin.native(), origin.stem());
  }
  const auto refuse = [&](std::string_view why) {
    return InputError{fmt::format("{}: {}", origin.native(), why)};
  };
  if (bytes.find('\0') != bytes.npos)
    throw refuse("neither a trace nor a scenario in UTF-8; if it is UTF-16 text, save it as UTF-8");
  if (bytes.size() > kLargestScenarioFile)
    throw refuse(fmt::format("not a trace, and a scenario is at most {} kB", kLargestScenarioFile >> 10));
  const Document document = parse_toml_or_json(bytes, origin);
  if (document.root->empty()) throw refuse("there is nothing in it; expected a scenario or a trace");
  return from_document(document, origin.stem());
}

Scenario scenario_of(const Workload& workload) {
  return workload.kind == Workload::Kind::trace ? Scenario{} : read_canonical_scenario(*workload.content);
}

Workload with_settings(Workload workload, const std::vector<std::string>& settings) {
  if (settings.empty()) return workload;
  if (workload.kind == Workload::Kind::trace)
    throw InputError{fmt::format("--set is for a scenario, and {} is a trace", in_quotes(workload.name))};
  const auto written = std::make_shared<Json>(Json::parse(*workload.written));
  apply_setting(*written, workload.name, "description=");  // it may no longer be true
  for (const std::string& setting : settings) apply_setting(*written, workload.name, setting);
  return from_document({workload.name + " with --set", written}, workload.name);
}

Workload workload_from_json(const nlohmann::json& scenario) {
  return from_document({"scenario", std::make_shared<Json>(scenario)}, "custom");
}

}  // namespace impel

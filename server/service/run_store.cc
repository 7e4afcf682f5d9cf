#include "server/service/run_store.h"
#include <fmt/format.h>
#include <algorithm>
#include "server/base/log.h"
#include "server/base/text.h"
#include "server/report/report.h"
#include "workloads/base/files.h"
#include "workloads/input/document.h"
#include "workloads/model/origin.h"

namespace impel {
namespace {

constexpr const char* kRecord = ".json";
constexpr const char* kTimeline = ".timeline";

constexpr std::pair<const char*, std::string RunRecord::*> kOptionalTexts[] = {
    {"reason", &RunRecord::reason},
    {"started_at", &RunRecord::started_at},
    {"finished_at", &RunRecord::finished_at}};
constexpr std::pair<const char*, nlohmann::json RunRecord::*> kOptionalObjects[] = {
    {"headline", &RunRecord::headline}, {"result", &RunRecord::result}};

std::vector<const RunRecord*> records_of(const auto& entries) {
  std::vector<const RunRecord*> records;
  for (const auto& [id, entry] : entries) records.push_back(&entry.record);
  return records;
}

}  // namespace

RunStore::RunStore(std::filesystem::path folder, std::uint64_t keep)
    : folder_(std::move(folder)), keep_(keep) {
  for (const auto& item : std::filesystem::directory_iterator{folder_}) {
    if (item.path().extension() == kRecord) load(item.path().stem());
  }
  forget_oldest();
  write_unsaved();
}

void RunStore::load(const std::string& id) {
  try {
    Entry entry{read(id)};
    entry.on_disk = entry.record.finished();
    entry.record.result = nullptr;
    if (!entry.on_disk) {
      entry.record.reason = fmt::format("the server died while this was {}", name_of(entry.record.state));
      entry.record.state = RunState::crashed;
      entry.record.finished_at = timestamp();
    }
    last_number_ = std::max(last_number_.load(), entry.record.number);
    entries_.emplace(id, std::move(entry));
  } catch (const std::exception& error) {
    ++errors_;
    log_line(fmt::format("skipping {}: {}", file(id, kRecord).string(), describe_damage(error)));
  }
}

RunStore::~RunStore() { write_unsaved(); }

void RunStore::save(const RunRecord& record, std::string timeline) {
  std::scoped_lock writer_lock{writer_mutex_};
  Entry entry{record, std::move(timeline)};
  // The disk comes first, so that whatever a client has been shown survives a crash.
  const bool written = write(entry);
  {
    std::scoped_lock lock{mutex_};
    entries_.insert_or_assign(record.id, std::move(entry));
  }
  forget_oldest();
  if (written) write_unsaved();
}

bool RunStore::write(Entry& entry) {
  try {
    if (!entry.timeline.empty()) replace_file(file(entry.record.id, kTimeline), entry.timeline);
    replace_file(file(entry.record.id, kRecord), json_text(entry.record) + "\n");
  } catch (const std::system_error& error) {
    ++errors_;
    log_line(fmt::format("cannot save run {}, which stays in memory: {}", entry.record.id,
                         error.code().message()));
    return false;
  }
  std::scoped_lock lock{mutex_};
  entry.on_disk = true;
  entry.record.result = nullptr;
  std::string{}.swap(entry.timeline);
  return true;
}

void RunStore::write_unsaved() {
  for (auto& [id, entry] : entries_) {
    if (!entry.on_disk && !write(entry)) return;
  }
}

void RunStore::forget_oldest() {
  std::vector<const RunRecord*> finished = records_of(entries_);
  std::erase_if(finished, [](const RunRecord* record) { return !record->finished(); });
  // Age counts from a run's end. If it counted from the submission, a long run could be dropped as soon as it
  // ended, in favour of later ones that had been cancelled.
  std::ranges::sort(finished, std::greater{},
                    [](const RunRecord* record) { return std::tie(record->finished_at, record->number); });
  for (; finished.size() > keep_; finished.pop_back()) {
    const std::string id = finished.back()->id;
    {
      std::scoped_lock lock{mutex_};
      entries_.erase(id);
    }
    std::error_code ignored;
    for (const char* extension : {kTimeline, kRecord}) std::filesystem::remove(file(id, extension), ignored);
  }
}

std::optional<RunRecord> RunStore::find(const std::string& id) const {
  std::scoped_lock lock{mutex_};
  const auto found = entries_.find(id);
  if (found == entries_.end()) return std::nullopt;
  if (!found->second.on_disk || !found->second.record.finished()) return found->second.record;
  try {
    return read(id);
  } catch (const std::exception& error) {
    log_line(fmt::format("skipping {}: {}", file(id, kRecord).string(), describe_damage(error)));
    throw std::runtime_error(fmt::format("the file of run {} is damaged: {}", id, describe_damage(error)));
  }
}

std::string RunStore::timeline(const std::string& id) const {
  std::scoped_lock lock{mutex_};
  const auto found = entries_.find(id);
  if (found == entries_.end()) return {};
  if (!found->second.on_disk || !std::filesystem::exists(file(id, kTimeline))) return found->second.timeline;
  std::string text = read_whole_file(file(id, kTimeline));
  if (nlohmann::json::accept(text)) return text;
  log_line(fmt::format("skipping {}: it is damaged", file(id, kTimeline).string()));
  return {};
}

std::vector<RunRecord> RunStore::list(std::size_t limit) const {
  std::scoped_lock lock{mutex_};
  std::vector<const RunRecord*> all = records_of(entries_);
  std::ranges::sort(all, std::greater{}, &RunRecord::number);
  std::vector<RunRecord> records;
  for (std::size_t i = 0; i < std::min(all.size(), limit); ++i)
    records.emplace_back(*all[i]).result = nullptr;
  return records;
}

RunRecord RunStore::read(const std::string& id) const {
  auto record = parse_json(read_whole_file(file(id, kRecord)), "it").root->get<RunRecord>();
  if (record.id != id) throw std::runtime_error("it holds another run");
  // Version 0.1.0 stored no answer.
  if (record.kind == "comparison" && record.answer.is_null() && !record.result.is_null())
    record.answer = report_on(record.result.get<Comparison>()).comparison.answer;
  return record;
}

std::filesystem::path RunStore::file(const std::string& id, const char* extension) const {
  return folder_ / (id + extension);
}

void to_json(nlohmann::json& json, const RunRecord& record) {
  json = {{"format", kRunRecordFormat},     {"id", record.id},
          {"number", record.number},        {"kind", record.kind},
          {"state", name_of(record.state)}, {"submitted_at", record.submitted_at},
          {"request", record.request}};
  for (const auto& [key, member] : kOptionalTexts) {
    if (!(record.*member).empty()) json[key] = record.*member;
  }
  for (const auto& [key, member] : kOptionalObjects) {
    if (!(record.*member).is_null()) json[key] = record.*member;
  }
  if (!record.answer.is_null()) json["answer"] = record.answer;
}

void from_json(const nlohmann::json& json, RunRecord& record) {
  if (json.at("format") != kRunRecordFormat) throw std::runtime_error("it is in another version's format");
  record.id = value_at<std::string>(json, "id");
  record.number = value_at<std::uint64_t>(json, "number");
  record.kind = value_at<std::string>(json, "kind");
  const auto* state = std::ranges::find(kRunStateNames, value_at<std::string>(json, "state"));
  if (state == kRunStateNames.end()) throw std::runtime_error("its state is unknown");
  record.state = static_cast<RunState>(state - kRunStateNames.begin());
  record.submitted_at = value_at<std::string>(json, "submitted_at");
  record.request = value_at<Json::object_t>(json, "request");
  for (const auto& [key, member] : kOptionalTexts)
    record.*member = json.contains(key) ? value_at<std::string>(json, key) : "";
  for (const auto& [key, member] : kOptionalObjects) {
    record.*member = json.contains(key) ? nlohmann::json(value_at<Json::object_t>(json, key)) : nullptr;
  }
  record.answer =
      json.contains("answer") ? nlohmann::json(value_at<std::vector<Answer>>(json, "answer")) : nullptr;
}

}  // namespace impel

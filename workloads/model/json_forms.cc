// The JSON forms of Sample and Result, where they differ from the plain members, and the addition of their
// figures.
#include "workloads/input/json.h"
#include "workloads/model/result.h"

namespace impel {
namespace {

// Without cache statistics each key of `cache` is null, and `probes` is null unless they were counted.
void write_cache(Json& json, const std::optional<CacheCounts>& cache) {
  json["cache"] = cache ? Json(*cache) : null_keys<CacheCounts>();
  if (cache && cache->probes == 0) json["cache"]["probes"] = nullptr;
}

std::optional<CacheCounts> read_cache(const Json& json) {
  if (Json(value_at<Json::object_t>(json, "cache")).at("misses").is_null()) return std::nullopt;
  return value_at<CacheCounts>(json, "cache");
}

template <typename Figures>
void add_members(Figures& sum, const Figures& other) {
  using Members = boost::describe::describe_members<Figures, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto member) {
    if constexpr (requires { sum.*member.pointer += 1; }) sum.*member.pointer += other.*member.pointer;
  });
}

constexpr std::pair<std::string_view, const char*> kCountOfFeature[] = {
    {"attach", "attaches"},
    {"swizzle", "swizzles"},
    {"associate", "association_ops"},
    {"classes", "classes_created"},
    {"classes", "classes_disposed"},
    {"renew", "classes_created"},
    {"renew", "classes_disposed"},
    {"weak", "weak_ops"},
    {"synchronize", "synchronized_ops"},
};

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  add_members(*this, other);
  return *this;
}

CacheCounts& CacheCounts::operator+=(const CacheCounts& later) {
  tables = bytes = retired_bytes = 0;
  add_members(*this, later);
  for (std::size_t i = 0; i < probe_lengths.size(); ++i) probe_lengths[i] += later.probe_lengths[i];
  return *this;
}

Timings& Timings::operator+=(const Timings& other) {
  for (std::size_t i = 0; i < histograms.size(); ++i) histograms[i] += other.histograms[i];
  return *this;
}

void to_json(Json& json, const Timings& timings) {
  json = Json::object();
  for (std::size_t i = 0; i < kInstrumentNames.size(); ++i) {
    if (!timings.histograms[i].empty()) json[kInstrumentNames[i]] = timings.histograms[i];
  }
}

void from_json(const Json& json, Timings& timings) {
  const Json table = json.get<Json::object_t>();
  for (std::size_t i = 0; i < kInstrumentNames.size(); ++i) {
    const std::string_view name = kInstrumentNames[i];
    timings.histograms[i] = table.contains(name) ? value_at<Histogram>(table, name) : Histogram{};
  }
}

void to_json(Json& json, const JsonText& inner) { json = Json::parse(inner.text); }
void from_json(const Json& json, JsonText& inner) { inner.text = json_text(json); }

void to_json(Json& json, const Sample& sample) {
  write_members(json, sample);
  write_cache(json, sample.cache);
}

void from_json(const Json& json, Sample& sample) { read_members(json, sample = {.cache = read_cache(json)}); }

void to_json(Json& json, const Result& result) {
  json = {{"kind", "run"}, {"format", kResultFormat}, {"passed", result.passed()}};
  write_members(json, result);
  write_cache(json, result.cache);
  if (!result.details) json.erase("details");
  if (result.counts_only) json["sends_per_second"] = nullptr;
  for (const Limitation& limitation : result.limitations) {
    for (const auto& [feature, count] : kCountOfFeature) {
      if (!limitation.emulated && limitation.feature == feature) json[count] = nullptr;
    }
  }
}

void from_json(const Json& json, Result& result) {
  check_format(json, "result", kResultFormat);
  read_members(json, result = {.cache = read_cache(json)});
}

}  // namespace impel

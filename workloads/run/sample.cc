#include "workloads/run/sample.h"

#include <nlohmann/json.hpp>

#include "workloads/run/counts_json.h"

namespace impel {
namespace {

template <typename Struct>
using Field = std::pair<const char*, std::uint64_t Struct::*>;

constexpr Field<Counts> kCounts[] = {{"sends", &Counts::sends},
                                     {"attaches", &Counts::attaches},
                                     {"swizzles", &Counts::swizzles},
                                     {"association_ops", &Counts::association_ops},
                                     {"classes_created", &Counts::classes_created},
                                     {"classes_disposed", &Counts::classes_disposed},
                                     {"weak_ops", &Counts::weak_ops},
                                     {"synchronized_ops", &Counts::synchronized_ops},
                                     {"violations", &Counts::violations}};
constexpr Field<CacheCounts> kCacheEvents[] = {{"misses", &CacheCounts::misses},
                                               {"growths", &CacheCounts::growths},
                                               {"flushes", &CacheCounts::flushes},
                                               {"evictions", &CacheCounts::evictions},
                                               {"retired", &CacheCounts::retired},
                                               {"freed", &CacheCounts::freed},
                                               {"grace_periods", &CacheCounts::grace_periods},
                                               {"probes", &CacheCounts::probes}};
constexpr Field<CacheCounts> kCacheLevels[] = {{"tables", &CacheCounts::tables},
                                               {"bytes", &CacheCounts::bytes},
                                               {"retired_bytes", &CacheCounts::retired_bytes}};

template <typename Struct, std::size_t N>
void write(nlohmann::json& json, const Struct& from, const Field<Struct> (&fields)[N]) {
  for (const auto& [name, member] : fields) json[name] = from.*member;
}

template <typename Struct, std::size_t N>
void read(const nlohmann::json& json, Struct& to, const Field<Struct> (&fields)[N]) {
  for (const auto& [name, member] : fields) {
    const nlohmann::json& value = json.at(name);
    to.*member = value.is_null() ? 0 : value.get<std::uint64_t>();
  }
}

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(Phase, {{Phase::setting_up, "setting_up"},
                                     {Phase::warming_up, "warming_up"},
                                     {Phase::measuring, "measuring"}})

Counts& Counts::operator+=(const Counts& other) {
  for (const auto& [name, member] : kCounts) this->*member += other.*member;
  return *this;
}

CacheCounts& CacheCounts::operator+=(const CacheCounts& later) {
  for (const auto& [name, member] : kCacheEvents) this->*member += later.*member;
  for (const auto& [name, member] : kCacheLevels) this->*member = later.*member;
  for (std::size_t i = 0; i < probe_lengths.size(); ++i) probe_lengths[i] += later.probe_lengths[i];
  return *this;
}

Timings& Timings::operator+=(const Timings& other) {
  for (std::size_t i = 0; i < histograms.size(); ++i) histograms[i] += other.histograms[i];
  return *this;
}

void write_figures(nlohmann::json& json, const Counts& counts, const std::optional<CacheCounts>& cache,
                   const Timings& timings) {
  write(json, counts, kCounts);

  nlohmann::json& cache_json = json["cache"];
  const CacheCounts known = cache.value_or(CacheCounts{});
  write(cache_json, known, kCacheEvents);
  write(cache_json, known, kCacheLevels);
  cache_json["probe_lengths"] = known.probe_lengths;
  if (known.probes == 0) cache_json["probes"] = nullptr;
  if (!cache) {
    for (nlohmann::json& figure : cache_json) figure = nullptr;
  }

  nlohmann::json& timings_json = json["timings"] = nlohmann::json::object();
  for (std::size_t i = 0; i < kInstrumentNames.size(); ++i) {
    if (!timings.histograms[i].empty()) timings_json[kInstrumentNames[i]] = timings.histograms[i];
  }
}

void read_figures(const nlohmann::json& json, Counts& counts, std::optional<CacheCounts>& cache,
                  Timings& timings) {
  read(json, counts, kCounts);

  cache.reset();
  if (const nlohmann::json& cache_json = json.at("cache"); !cache_json.at("misses").is_null()) {
    cache = CacheCounts{};
    read(cache_json, *cache, kCacheEvents);
    read(cache_json, *cache, kCacheLevels);
    cache_json.at("probe_lengths").get_to(cache->probe_lengths);
  }
  for (std::size_t i = 0; i < kInstrumentNames.size(); ++i) {
    timings.histograms[i] = json.at("timings").value(kInstrumentNames[i], Histogram{});
  }
}

void to_json(nlohmann::json& json, const Sample& sample) {
  json = {{"phase", sample.phase},
          {"elapsed_seconds", sample.elapsed_seconds},
          {"interval_seconds", sample.interval_seconds},
          {"progress", sample.progress},
          {"resident_bytes", sample.resident_bytes},
          {"timer_floor_ns", sample.timer_floor_ns}};
  write_figures(json, sample.counts, sample.cache, sample.timings);
}

void from_json(const nlohmann::json& json, Sample& sample) {
  json.at("phase").get_to(sample.phase);
  json.at("elapsed_seconds").get_to(sample.elapsed_seconds);
  json.at("interval_seconds").get_to(sample.interval_seconds);
  json.at("progress").get_to(sample.progress);
  json.at("resident_bytes").get_to(sample.resident_bytes);
  json.at("timer_floor_ns").get_to(sample.timer_floor_ns);
  read_figures(json, sample.counts, sample.cache, sample.timings);
}

}  // namespace impel

#include "workloads/run/result.h"

#include <fmt/format.h>

#include "workloads/input/input_error.h"
#include "workloads/measure/optional_json.h"
#include "workloads/run/counts_json.h"

namespace impel {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClassUsage, name, misses, bytes, entries, slots)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limitation, feature, emulated, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, resident_bytes, peak_resident_bytes, runtime_bytes)

namespace {

// The members that are written and read as they are.
void for_each_plain_field(auto& result, auto visit) {
  visit("workload", result.workload);
  visit("workload_digest", result.workload_digest);
  visit("runtime", result.runtime);
  visit("runtime_family", result.runtime_family);
  visit("runtime_version", result.runtime_version);
  visit("policy", result.policy);
  visit("invalidation", result.invalidation);
  visit("associations", result.associations);
  visit("rcu", result.rcu);
  visit("dispatch", result.dispatch);
  visit("threads", result.threads);
  visit("total_threads", result.total_threads);
  visit("seed", result.seed);
  visit("counts_only", result.counts_only);
  visit("setup_seconds", result.setup_seconds);
  visit("duration_seconds", result.duration_seconds);
  visit("memory", result.memory);
  visit("most_misses", result.most_misses);
  visit("most_bytes", result.most_bytes);
  visit("limitations", result.limitations);
  visit("machine", result.machine);
  visit("failures", result.failures);
}

constexpr std::pair<std::string_view, const char*> kCountOfFeature[] = {{"attach", "attaches"},
                                                                        {"swizzle", "swizzles"},
                                                                        {"associate", "association_ops"},
                                                                        {"classes", "classes_created"},
                                                                        {"classes", "classes_disposed"},
                                                                        {"renew", "classes_created"},
                                                                        {"renew", "classes_disposed"},
                                                                        {"weak", "weak_ops"},
                                                                        {"synchronize", "synchronized_ops"}};

}  // namespace

void to_json(nlohmann::json& json, const Result& result) {
  json = {{"format", kResultFormat}, {"passed", result.passed()}, {"passes", or_null(result.passes)}};
  json["sends_per_second"] = result.counts_only ? nlohmann::json{} : nlohmann::json(result.sends_per_second);
  for_each_plain_field(result, [&](const char* key, const auto& value) { json[key] = value; });
  write_figures(json, result.counts, result.cache, result.timings);
  for (const Limitation& limitation : result.limitations) {
    for (const auto& [feature, count] : kCountOfFeature) {
      if (!limitation.emulated && limitation.feature == feature) json[count] = nullptr;
    }
  }
}

void from_json(const nlohmann::json& json, Result& result) {
  if (const int format = json.at("format"); format > kResultFormat) {
    throw InputError{
        fmt::format("result format {} is newer than this program, which reads {}", format, kResultFormat)};
  }
  for_each_plain_field(result, [&](const char* key, auto& value) { json.at(key).get_to(value); });
  get_optional(json.at("passes"), result.passes);
  result.sends_per_second = result.counts_only ? 0 : json.at("sends_per_second").get<double>();
  read_figures(json, result.counts, result.cache, result.timings);
}

}  // namespace impel

// The JSON forms of comparisons, their options and baselines. Each type lists its keys once, in a fields()
// that serves both reading and writing.
#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "workloads/compare/baseline.h"
#include "workloads/compare/compare.h"
#include "workloads/input/input_error.h"
#include "workloads/input/spelling.h"

namespace impel {
namespace {

using Json = nlohmann::json;

template <typename Value, typename Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

void fields(auto& field, Is<ExactCounts> auto& counts) {
  field("sends", counts.sends);
  field("misses", counts.misses);
  field("probes", counts.probes);
  field("growths", counts.growths);
  field("flushes", counts.flushes);
  field("bytes", counts.bytes);
}

void fields(auto& field, Is<ClassUsage> auto& usage) {
  field("name", usage.name);
  field("misses", usage.misses);
  field("bytes", usage.bytes);
  field("entries", usage.entries);
  field("slots", usage.slots);
}

void fields(auto& field, Is<Judgement> auto& judgement) {
  field("ratio", judgement.ratio);
  field("low", judgement.low);
  field("high", judgement.high);
  field("confidence", judgement.confidence);
  field("p_value", judgement.p_value);
  field("verdict", judgement.verdict);
  field("advice", judgement.advice);
}

void fields(auto& field, Is<Quartiles> auto& quartiles) {
  field("median", quartiles.median);
  field("lower_quartile", quartiles.low);
  field("upper_quartile", quartiles.high);
}

void fields(auto& field, Is<Measurement> auto& measurement) {
  field("metric", measurement.metric);
  field("values_ns", measurement.values_ns);
  field("ns", measurement.ns);
  field("judgement", measurement.judgement);
}

void fields(auto& field, Is<ScalingPoint> auto& point) {
  field("threads", point.threads);
  field("sends_per_second", point.sends_per_second);
}

void fields(auto& field, Is<Row> auto& row) {
  field("workload", row.workload);
  field("workload_digest", row.workload_digest);
  field("seed", row.seed);
  field("passes", row.passes);
  field("side", row.side);
  field("runtime", row.runtime);
  field("policy", row.policy);
  field("invalidation", row.invalidation);
  field("associations", row.associations);
  field("rcu", row.rcu);
  field("threads", row.threads);
  field.counts(row.counts);
  field("most_misses", row.most_misses);
  field("most_bytes", row.most_bytes);
  field("measurements", row.measurements);
  field("cost", row.cost);
  field("latency", row.latency);
  field("scaling", row.scaling);
  field("violations", row.violations);
  field("failures", row.failures);
  field.added_later("skipped_thresholds", row.skipped_thresholds);
  field("notes", row.notes);
}

void fields(auto& field, Is<Comparison> auto& comparison) {
  field.format(kComparisonFormat);
  field("blocks", comparison.blocks);
  field("run_seconds", comparison.run_seconds);
  field("margin", comparison.margin);
  field("alpha", comparison.alpha);
  field("elapsed_seconds", comparison.elapsed_seconds);
  field("machine", comparison.machine);
  field("rows", comparison.rows);
}

void fields(auto& field, Is<CompareOptions> auto& options) {
  field("policies", options.policies);
  field("invalidations", options.invalidations);
  field("associations", options.associations);
  field("rcus", options.rcus);
  field("threads", options.threads);
  field("counts_only", options.counts_only);
  field("scaling", options.scaling);
  field("blocks", options.blocks);
  field("duration", options.duration);
  field("passes", options.passes);
  field("seed", options.seed);
  field("margin", options.margin);
  field("alpha", options.alpha);
}

void fields(auto& field, Is<CompareProgress> auto& progress) {
  field("stage", progress.stage);
  field("runs_done", progress.runs_done);
  field("runs", progress.runs);
  field("seconds_left", progress.seconds_left);
}

void fields(auto& field, Is<BaselineRow> auto& row) {
  field("workload", row.workload);
  field("policy", row.policy);
  field("invalidation", row.invalidation);
  fields(field, row.counts);
  field("seed", row.seed);
  field("passes", row.passes);
  field("workload_digest", row.workload_digest);
}

struct BaselineFile {
  Baseline rows;
};

void fields(auto& field, BaselineFile& file) {
  field.format(kBaselineFormat);
  field("rows", file.rows);
}

template <typename Value>
concept Optional = requires(Value value) { value.has_value(); };
template <typename Value>
concept List = std::same_as<Value, std::vector<typename Value::value_type>>;
template <typename Value>
concept HasOwnForm = std::same_as<Value, Histogram> || std::same_as<Value, Machine>;

template <typename Value>
Json write(const Value& value);

struct ObjectWriter {
  std::vector<std::pair<std::string, Json>> members;

  void operator()(const char* key, const auto& value) { members.emplace_back(key, write(value)); }
  void added_later(const char* key, const auto& value) { (*this)(key, value); }
  void format(int version) { (*this)("format", version); }
  void counts(const std::optional<ExactCounts>& known) {
    const auto field = [&](const char* key, std::uint64_t count) {
      (*this)(key, known ? std::optional{count} : std::nullopt);
    };
    const auto values = known.value_or(ExactCounts{});
    fields(field, values);
  }
};

template <typename Value>
Json write(const Value& value) {
  if constexpr (Optional<Value>) {
    return value ? write(*value) : Json(nullptr);
  } else if constexpr (List<Value>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else if constexpr (std::same_as<Value, Verdict>) {
    return kVerdictNames[static_cast<std::size_t>(value)];
  } else if constexpr (std::same_as<Value, Duration>) {
    return format_duration(value);
  } else if constexpr (std::is_arithmetic_v<Value> || std::same_as<Value, std::string> || HasOwnForm<Value>) {
    return value;
  } else {
    ObjectWriter object;
    fields(object, value);
    return Json::object_t(object.members.begin(), object.members.end());
  }
}

template <typename Value>
void read(const Json& json, const std::string& place, Value& value);

struct ObjectReader {
  const Json& json;
  std::string prefix;
  bool keys_optional = false;
  std::vector<std::string> keys;
  std::string missing;

  template <typename Value>
  void operator()(const char* key, Value& value) {
    keys.emplace_back(key);
    if (json.contains(key)) {
      read(json[key], prefix + key, value);
    } else if (!keys_optional && !Optional<Value> && missing.empty()) {
      missing = key;
    }
  }

  void added_later(const char* key, auto& value) {
    if (json.contains(key)) (*this)(key, value);
  }

  void format(unsigned newest) {
    unsigned version = 0;
    (*this)("format", version);
    if (version > newest) {
      throw InputError{
          fmt::format("it has format {}, and this version of Impel reads up to {}", version, newest)};
    }
  }

  void counts(std::optional<ExactCounts>& known) {
    const auto field = [&](const char* key, std::uint64_t& count) {
      std::optional<std::uint64_t> value;
      (*this)(key, value);
      count = value.value_or(0);
    };
    fields(field, known.emplace());
    if (json.value("sends", Json{}).is_null()) known.reset();
  }

  // A misspelt key is both unknown and missing, and the first makes the better message.
  void finish(bool refuse_unknown) const {
    for (const auto& [key, value] : json.items()) {
      if (refuse_unknown && std::ranges::find(keys, key) == keys.end()) {
        throw InputError{(prefix.empty() ? "" : prefix.substr(0, prefix.size() - 1) + ": ") +
                         unknown_name("key", key, keys)};
      }
    }
    if (!missing.empty()) throw InputError{fmt::format("{}{} is missing", prefix, missing)};
  }
};

template <typename Value>
void read(const Json& json, const std::string& place, Value& value) {
  const auto expect = [&](bool holds, std::string_view kind) {
    if (!holds) throw InputError{fmt::format("{} must be {}", place.empty() ? "the document" : place, kind)};
  };
  if constexpr (Optional<Value>) {
    if (!json.is_null()) read(json, place, value.emplace());
  } else if constexpr (List<Value>) {
    expect(json.is_array(), "a list");
    value.clear();
    for (std::size_t index = 0; index < json.size(); ++index) {
      read(json[index], fmt::format("{}[{}]", place, index), value.emplace_back());
    }
  } else if constexpr (std::same_as<Value, Verdict>) {
    const auto found = std::ranges::find(kVerdictNames, json.is_string() ? json.get<std::string>() : "");
    expect(found != kVerdictNames.end(), "a verdict");
    value = static_cast<Verdict>(found - kVerdictNames.begin());
  } else if constexpr (std::same_as<Value, Duration>) {
    expect(json.is_string(), "a duration such as \"50ms\"");
    value = parse_duration(json.get<std::string>());
  } else if constexpr (std::same_as<Value, bool>) {
    expect(json.is_boolean(), "true or false");
    json.get_to(value);
  } else if constexpr (std::is_unsigned_v<Value>) {
    const bool whole = json.is_number_unsigned() ||
                       (json.is_number() && json >= 0 && json < 1e15 && json == json.get<std::uint64_t>());
    expect(whole && json.get<std::uint64_t>() <= std::numeric_limits<Value>::max(),
           fmt::format("a whole number from 0 to {}", std::numeric_limits<Value>::max()));
    json.get_to(value);
  } else if constexpr (std::same_as<Value, double>) {
    expect(json.is_number(), "a number");
    json.get_to(value);
  } else if constexpr (std::same_as<Value, std::string>) {
    expect(json.is_string(), "a string");
    json.get_to(value);
  } else if constexpr (HasOwnForm<Value>) {
    json.get_to(value);
  } else {
    expect(json.is_object(), "an object");
    constexpr bool kIsOptions = std::same_as<Value, CompareOptions>;
    ObjectReader object{json, place.empty() ? "" : place + ".", kIsOptions};
    fields(object, value);
    // People write these. The rest come from Impel, whose later versions may add keys.
    object.finish(kIsOptions || std::same_as<Value, BaselineRow> || std::same_as<Value, BaselineFile>);
  }
}

}  // namespace

void to_json(Json& json, const Comparison& comparison) { json = write(comparison); }
void from_json(const Json& json, Comparison& comparison) { read(json, "", comparison); }
void to_json(Json& json, const CompareOptions& options) { json = write(options); }
void from_json(const Json& json, CompareOptions& options) { read(json, "", options); }
void to_json(Json& json, const CompareProgress& progress) { json = write(progress); }
void from_json(const Json& json, CompareProgress& progress) { read(json, "", progress); }

// A row a line, with its keys in reading order.
std::string format_baseline(const Baseline& baseline) {
  std::vector<std::string> lines;
  for (const auto& row : baseline) {
    ObjectWriter object;
    fields(object, row);
    std::vector<std::string> members;
    for (const auto& [key, value] : object.members) {
      if (!value.is_null()) members.push_back(fmt::format("\"{}\": {}", key, value.dump()));
    }
    lines.push_back(fmt::format("    {{{}}}", fmt::join(members, ", ")));
  }
  return fmt::format("{{\n  \"format\": {},\n  \"rows\": [\n{}\n  ]\n}}\n", kBaselineFormat,
                     fmt::join(lines, ",\n"));
}

Baseline parse_baseline(std::string_view text, std::string_view source) try {
  const auto json = Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  if (json.contains("machine")) throw InputError{"this is a report; a baseline comes from --save-baseline"};
  BaselineFile file;
  read(json, "", file);
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (auto& row : file.rows) {
    row.policy = folded(row.policy);
    row.invalidation = folded(row.invalidation);
    if (!seen.emplace(row.workload, row.policy, row.invalidation).second) {
      throw InputError{fmt::format("rows[{}] repeats the workload, policy and invalidation of an earlier row",
                                   seen.size())};
    }
  }
  return std::move(file.rows);
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", source, error.what())};
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw InputError{fmt::format("{}: not a baseline: {}", source, message.substr(message.find(']') + 2))};
}

}  // namespace impel

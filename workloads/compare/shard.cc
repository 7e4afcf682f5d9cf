#include "workloads/compare/shard.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <fstream>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/compare/answer.h"
#include "workloads/compare/judge.h"
#include "workloads/input/document.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

constexpr unsigned kMostShards = 1000;

std::string checksum_of(std::string_view bytes) {
  boost::crc_32_type sum;
  sum.process_bytes(bytes.data(), bytes.size());
  return fmt::format("{:08x}", sum.checksum());
}

// Of the values, so that it does not depend on line ends or layout. A tool such as jq writes 1.0 as 1.
std::string checksum_of_values(const Json& document) {
  Json values = document.flatten();
  for (Json& value : values) {
    if (value.is_number()) value = value.get<double>();
  }
  return checksum_of(json_text(values));
}

// What every shard of one comparison has in common. Another architecture has other libraries.
Json identity_of(const Shard& shard, const Shard& other) {
  const Origin &ours = shard.observations.origin, &theirs = other.observations.origin;
  Json identity{{"shards", shard.share.of},
                {"plan", shard.plan},
                {"gates", shard.gates},
                {"version", ours.version},
                {"label", ours.label}};
  if (ours.commit && theirs.commit) identity["commit"] = ours.commit;
  if (shard.observations.machine.architecture == other.observations.machine.architecture)
    identity["contents of"] = shard.digests;
  return identity;
}

void check_same_comparison(const Shard& shard, const Shard& first) {
  const Json patch = Json::diff(identity_of(first, shard), identity_of(shard, first));
  if (patch.empty()) return;
  std::vector<std::string> keys;
  for (Json::json_pointer place{patch.front().at("path").get<std::string>()}; !place.empty();
       place.pop_back())
    keys.insert(keys.begin(), place.back());
  throw InputError{
      fmt::format("{} is from another comparison than {}: they differ in {}. Every shard needs the same "
                  "command and the same files",
                  shard.source, first.source, in_quotes(fmt::format("{}", fmt::join(keys, " "))))};
}

// They are sorted by number.
void check_whole(std::span<const Shard> shards) {
  for (const Shard& shard : shards) {
    check_same_comparison(shard, shards.front());
    const auto architecture = [](const Shard& each) { return each.observations.machine.architecture; };
    check_same_comparison(shard, *std::ranges::find(shards, architecture(shard), architecture));
  }
  const auto number = [](const Shard& shard) { return shard.share.number; };
  const unsigned all = shards.front().share.of;
  if (const auto twice = std::ranges::adjacent_find(shards, {}, number); twice != shards.end()) {
    throw InputError{fmt::format("shard {}/{} is given twice, in {} and in {}", number(*twice), all,
                                 twice->source, std::next(twice)->source)};
  }
  std::vector<std::string> missing;
  for (unsigned each = 1; each <= all; ++each) {
    if (std::ranges::count(shards, each, number) == 0) missing.push_back(fmt::format("{}/{}", each, all));
  }
  if (!missing.empty()) {
    throw InputError{fmt::format("shard{} {} {} missing; run `impel compare` again with --shard {}",
                                 missing.size() > 1 ? "s" : "", fmt::join(missing, ", "),
                                 missing.size() > 1 ? "are" : "is", missing.front())};
  }
}

// The counts of all the shards, and the timings of those that ran on one kind of machine.
Observations pool(std::span<const Shard> shards, const std::string& kind) {
  Observations pooled{.origin = shards.front().observations.origin};
  for (std::size_t row = 0; row < shards.front().plan.rows.size(); ++row)
    pooled.rows.push_back(shards[row % shards.size()].observations.rows[row].without_timings());
  for (const Shard& shard : shards) {
    const Observations& seen = shard.observations;
    pooled.elapsed_seconds = std::max(pooled.elapsed_seconds, seen.elapsed_seconds);
    if (kind_of(seen.machine) == kind) pooled.add_timings_of(seen);
    if (pooled.machine.cpu.empty() && kind.empty()) pooled.machine = seen.machine;
  }
  return pooled;
}

}  // namespace

Share parse_share(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == text.npos) throw InputError{"expected K/N, as in 2/4, not " + in_quotes(text)};
  const std::uint64_t number = parse_whole(text.substr(0, slash)), of = parse_whole(text.substr(slash + 1));
  if (of < 1 || of > kMostShards)
    throw InputError{fmt::format("there may be from 1 to {} shards", kMostShards)};
  if (number < 1 || number > of)
    throw InputError{fmt::format("the shards are numbered from 1/{0} to {0}/{0}", of)};
  return {static_cast<unsigned>(number), static_cast<unsigned>(of)};
}

std::map<std::string, std::string> digests_of_inputs(const CompareRequest& request,
                                                     const std::optional<Program>& program) {
  std::map<std::string, std::string> digests;
  const auto add = [&](const std::string& name, const std::filesystem::path& file) {
    digests[name] =
        checksum_of((std::ostringstream{} << std::ifstream{file, std::ios::binary}.rdbuf()).view());
  };
  for (const Runtime& runtime : request.runtimes) {
    add("runtime " + runtime.name, runtime.library);
    for (const OwnPolicy& own : runtime.own_policies) add("policy " + own.choice.name, own.file);
  }
  if (const auto file = program ? find_program(program->command.front()) : std::nullopt)
    add("the program", *file);
  return digests;
}

std::string format_shard(const Shard& shard) {
  Json json = Json::parse(json_text(shard));
  json["format"] = kShardFormat;
  json["checksum"] = checksum_of_values(json);
  return json_text(json) + '\n';
}

Shard parse_shard(std::string_view text, const std::string& source) try {
  constexpr std::size_t kDeepest = 32;
  Json json = *parse_json(text, source, kDeepest).root;
  if (!json.contains("share"))
    throw InputError{source + " is not a shard; one comes from `impel compare --shard K/N --json FILE`"};
  check_format(json, source + ":", kShardFormat);
  const Json checksum = json["checksum"];
  json.erase("checksum");
  if (checksum != checksum_of_values(json))
    throw InputError{source + " is damaged: it has changed since it was written, so run that shard again"};
  Shard shard = json;
  shard.source = source;
  if (shard.plan.sides == 0 || shard.observations.rows.size() != shard.plan.rows.size())
    throw InputError{source + " is damaged: its rows do not fit its plan"};
  return shard;
} catch (const Json::exception& error) {
  throw InputError{fmt::format("{} is damaged: {}", source, describe_damage(error))};
}

Comparison merge(std::vector<Shard> shards) {
  std::ranges::sort(shards, {}, [](const Shard& shard) { return shard.share.number; });
  check_whole(shards);
  ComparisonPlan plan = shards.front().plan;
  if (plan.blocks == 0) return judge(plan, pool(shards, ""));

  std::vector<std::string> kinds;
  for (const Shard& shard : shards) {
    if (std::ranges::count(kinds, kind_of(shard.observations.machine)) == 0)
      kinds.push_back(kind_of(shard.observations.machine));
  }
  if (kinds.size() == 1) return judge(plan, pool(shards, kinds.front()));

  // Each kind of machine has rows of its own, and a share of the chance of an error.
  plan.alpha /= static_cast<double>(kinds.size());
  std::optional<Comparison> whole;
  std::vector<Row> rows;
  for (const std::string& kind : kinds) {
    Comparison part = judge(plan, pool(shards, kind));
    for (Row& row : part.rows) rows.emplace_back(std::move(row)).machine = part.machine;
    if (!whole) whole = part;
    whole->blocks = std::max(whole->blocks, part.blocks);
  }
  whole->rows = std::move(rows);
  whole->alpha = shards.front().plan.alpha;
  add_answer(*whole);
  return *whole;
}

}  // namespace impel

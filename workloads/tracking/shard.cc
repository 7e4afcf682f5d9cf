#include "workloads/tracking/shard.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <fstream>
#include <utility>

#include "workloads/base/input_error.h"
#include "workloads/compare/conduct.h"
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

std::string checksum_of_file(const std::filesystem::path& path) {
  boost::crc_32_type sum;
  std::ifstream file{path, std::ios::binary};
  for (std::string block(1 << 16, '\0'); file.read(block.data(), std::ssize(block)).gcount() > 0;)
    sum.process_bytes(block.data(), file.gcount());
  return fmt::format("{:08x}", sum.checksum());
}

std::map<std::string, std::string> digests_of_code(const CompareRequest& request) {
  std::map<std::string, std::string> digests;
  for (const Runtime& runtime : request.runtimes) {
    digests["runtime " + runtime.name] = checksum_of_file(runtime.library);
    for (const OwnPolicy& own : runtime.own_policies)
      digests["policy " + own.choice.name] = checksum_of_file(own.file);
  }
  if (!request.program) return digests;
  for (const Program& build : request.program->each_build()) {
    if (const auto file = find_program(build.command.front()))
      digests["the program"] += checksum_of_file(*file);
  }
  return digests;
}

// The modification time of each non-empty file that `words` names, by the word's index.
std::map<std::size_t, std::filesystem::file_time_type> files_among(std::span<const std::string> words) {
  std::map<std::size_t, std::filesystem::file_time_type> files;
  for (std::size_t place = 0; place < words.size(); ++place) {
    std::error_code error;
    if (std::filesystem::is_regular_file(words[place], error) &&
        std::filesystem::file_size(words[place], error) > 0)
      files[place] = std::filesystem::last_write_time(words[place], error);
  }
  return files;
}

// The checksum covers only the values, so line ends and layout do not affect it. All numbers are taken as
// doubles, because a tool such as jq rewrites 1.0 as 1.
std::string checksum_of_values(const Json& document) {
  Json values = document.flatten();
  for (Json& value : values) {
    if (value.is_number()) value = value.get<double>();
  }
  return checksum_of(json_text(values));
}

// The values that all shards of one comparison must share. The files' digests are included only if both
// shards ran on the same architecture.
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

// Describes a path within identity_of() in the user's terms.
std::string subject_at(const Json::json_pointer& place) {
  // The first entry that occurs in the path is used.
  constexpr std::pair<std::string_view, const char*> kSubjects[] = {
      {"/shards/", "the N of --shard K/N"},
      {"/version/", "the version of Impel"},
      {"/commit/", "the commit"},
      {"/label/", "--label"},
      {"/gates/baseline", "their gates: the baseline"},
      {"/gates/gate/", "their gates: --gate"},
      {"/tolerance/", "their gates: --tolerance"},
      {"/fail_if_slower/", "their gates: --fail-if-slower"},
      {"/fail_if_unsettled/", "their gates: --fail-if-unsettled"},
      {"/program/command/", "the program or its arguments"},
      {"/program/builds/", "--builds"},
      {"/program/prepare/", "--prepare"},
      {"/in_turn/", "--in-turn"},
      {"/expected_exit/", "--expect-exit"},
      {"/allows_different_output/", "--allow-different-output"},
      {"/shows_arguments/", "--show-arguments"},
      {"/plan/program/", "whether they run a program"},
      {"/plan/scenarios/", "a scenario's contents"},
      {"/workload_digest/", "a workload's contents, or a program's arguments or --prepare"},
      {"/workload/", "the workloads"},
      {"/instrument/", "the version of Impel"},
      {"/seed/", "--seed"},
      {"/passes/", "--passes"},
      {"/threads/", "--threads"},
      {"/margin/", "--margin"},
      {"/alpha/", "--alpha"},
      {"/counts_only/", "--counts-only"},
      {"blocks", "--blocks or --counts-only"},
      {"budget", "--budget"},
      {"duration", "--duration"},
      {"/needs_verdicts/", "--fail-if-slower"},
      {"/runtime/", "--runtimes"}};
  const std::string path = place.to_string() + '/';
  if (path.starts_with("/contents of/")) return "the contents of " + place.back();
  for (const auto& [part, subject] : kSubjects) {
    if (path.find(part) != path.npos) return subject;
  }
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (place.back() == option.key || path.find(fmt::format("/{}/", option.plural)) != path.npos)
      return fmt::format("the {} (--{}, or {})", option.noun, option.plural, option.variable);
  }
  return "the sides or the workloads";
}

void check_same_comparison(const Shard& shard, const Shard& first) {
  const Json patch = Json::diff(identity_of(first, shard), identity_of(shard, first));
  if (patch.empty()) return;
  throw InputError{
      fmt::format("{} is from another comparison than {}: they differ in {}. Every shard needs the same "
                  "command and the same files",
                  shard.source, first.source,
                  subject_at(Json::json_pointer{patch.front().at("path").get<std::string>()}))};
}

// How a program's work differed between two shards, if it did. It may read files that its command does not
// name.
std::optional<std::string> difference_in_work(const Shard& shard, const Shard& other) {
  constexpr double kMostDrift = 1.1;  // of a program's misses, which need not repeat exactly
  for (const auto& [place, digest] : shard.inputs) {
    if (other.inputs.contains(place) && other.inputs.at(place) != digest)
      return "was given a file with other contents";
  }
  const bool is_same_build =
      shard.observations.machine.architecture == other.observations.machine.architecture;
  for (std::size_t row = 0; row < shard.plan.rows.size(); ++row) {
    const RowObservations &ours = shard.observations.rows[row], &theirs = other.observations.rows[row];
    if (ours.runs_alone.empty()) continue;
    const Program& program = *shard.plan.program;
    // A run that failed is reported as a failure, and not as a difference between shards.
    if (!ended_well(ours.runs_alone.back(), program) || !ended_well(theirs.runs_alone.back(), program))
      continue;
    if (!program.allows_different_output &&
        compare_stream(all_runs(ours), all_runs(theirs), &ProgramRun::output_digest) == Output::different)
      return "printed something else, which --allow-different-output would permit";
    if (!is_same_build || !ours.counts || !theirs.counts) continue;
    const auto [fewer, more] = std::minmax(ours.counts->misses, theirs.counts->misses);
    if (static_cast<double>(more) > kMostDrift * static_cast<double>(fewer))
      return fmt::format("had {} cache misses against {}", ours.counts->misses, theirs.counts->misses);
  }
  return std::nullopt;
}

// Checks everything that judge() relies on. A file with the right checksum may still have been made by hand.
bool is_sound(const Shard& shard) {
  const ComparisonPlan& plan = shard.plan;
  const std::vector<RowObservations>& rows = shard.observations.rows;
  const auto fits = [&](const RowObservations& row) {
    const std::size_t first = plan.first_side_of(&row - rows.data());
    return row.blocks.size() == rows[first].blocks.size() &&
           row.runs_alone.empty() != plan.program.has_value();
  };
  return plan.sides > 0 && !rows.empty() && rows.size() == plan.rows.size() &&
         rows.size() % plan.sides == 0 && shard.share.number >= 1 && shard.share.number <= shard.share.of &&
         shard.share.of <= kMostShards && !plan.stops_when_settled && plan.alpha >= 1e-9 &&
         plan.margin >= 0 && (!plan.program || !plan.program->command.empty()) &&
         std::ranges::all_of(rows, fits);
}

// Shards written by commit 5b4e0a6 record a runtime's limitations only as notes.
void read_limitations_from_notes(RowObservations& row) {
  std::erase_if(row.notes, [&](const std::string& note) {
    const std::size_t space = note.find(' '), colon = note.find(": ");
    if (!(note.starts_with("emulated ") || note.starts_with("unsupported ")) || colon == note.npos)
      return false;
    const Limitation limitation{note.substr(space + 1, colon - space - 1), note.starts_with("emulated "),
                                note.substr(colon + 2)};
    if (limitation.changes_the_work()) row.limitations.push_back(limitation);
    return true;
  });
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
  for (const Shard& shard : shards.subspan(1)) {
    if (const auto difference = difference_in_work(shard, shards.front()))
      throw InputError{
          fmt::format("{} did other work than {}: its program {}. Every shard needs the same files",
                      shard.source, shards.front().source, *difference)};
  }
}

// The counts of all the shards, and the timings of those that ran on one kind of machine, or on any.
Observations pool(std::span<const Shard> shards, const std::string& kind) {
  Observations pooled{.origin = shards.front().observations.origin};
  for (std::size_t row = 0; row < shards.front().plan.rows.size(); ++row)
    pooled.rows.push_back(shards[row % shards.size()].observations.rows[row].without_timings());
  for (const Shard& shard : shards) {
    const Observations& seen = shard.observations;
    pooled.elapsed_seconds = std::max(pooled.elapsed_seconds, seen.elapsed_seconds);
    if (kind.empty() || kind_of(seen.machine) == kind) pooled.add_timings_of(seen);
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

std::optional<Shard> run_shard(const CompareRequest& request, Share share, const ProgressHandler& on_progress,
                               std::stop_token stop) {
  Shard shard{share, make_plan(request), digests_of_code(request)};
  const std::vector<std::string> words = request.program.value_or(Program{{""}}).words();
  const auto before = files_among(words);
  auto observations = observe_share(request, shard.plan, share, on_progress, std::move(stop));
  if (!observations) return std::nullopt;
  shard.observations = std::move(*observations);
  // A file that changed during the run is an output, and is left out. Inputs are keyed by their position in
  // the command, since a name may be secret.
  for (const auto& [place, written] : files_among(words)) {
    if (before.contains(place) && before.at(place) == written)
      shard.inputs[std::to_string(place)] = checksum_of_file(words[place]);
  }
  return shard;
}

std::string format_shard(Shard shard) {
  if (shard.plan.program && !shard.plan.program->shows_arguments) {
    for (RowObservations& row : shard.observations.rows) {
      for (ProgramRun& run : row.runs_alone) run.last_words.clear();
      for (ProgramRun& run : row.timed_runs) run.last_words.clear();
    }
  }
  Json json = Json::parse(json_text(shard));
  json.update({{"kind", "shard"}, {"format", kShardFormat}});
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
  if (!is_sound(shard)) throw InputError{source + " is damaged: its rows do not fit its plan"};
  for (RowObservations& row : shard.observations.rows) read_limitations_from_notes(row);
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

  // Each kind of machine has rows of its own, so the error rate is divided among the kinds.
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
  return *whole;
}

}  // namespace impel

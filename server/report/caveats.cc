#include "server/report/caveats.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cmath>
#include <functional>
#include <utility>

#include "server/report/phrases.h"
#include "workloads/compare/conduct.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

// Groups the sides by the clause that `clause_of` returns for each, in the order of the sides.
std::vector<std::pair<std::string, std::vector<std::string>>> by_clause(std::span<const Row> sides,
                                                                        auto clause_of) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Row& row : sides) {
    const std::string clause = clause_of(row);
    if (clause.empty()) continue;
    auto group = std::ranges::find(groups, clause, [](const auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(group, {clause, {}});
    group->second.push_back(row.side);
  }
  return groups;
}

std::string roles_of(const Row& row, auto qualifies) {
  std::vector<std::string> roles;
  for (const Limitation& limitation : row.limitations) {
    if (std::invoke(qualifies, limitation)) roles.push_back(limitation.feature);
  }
  if (roles.size() < 2) return roles.empty() ? "" : "the role " + roles.front();
  return fmt::format("the roles {} and {}", fmt::join(roles.begin(), roles.end() - 1, ", "), roles.back());
}

std::string describe_wrong_ending(const Conduct& conduct, const Program& program, bool is_everywhere) {
  ProgramRun run = *conduct.wrong_ending;
  if (!program.shows_arguments) run.last_words.clear();
  if (conduct.wrong_timed_runs > 0) {
    return fmt::format("{} of its {} timed runs ended with {}, where its first run ended with exit code {}{}",
                       conduct.wrong_timed_runs, conduct.timed_runs, describe_ending(run),
                       program.expected_exit.value_or(0),
                       program.in_turn ? "" : "; if the program cannot run twice at once, use --in-turn");
  }
  const std::string text = "it ended with " + describe_ending(run);
  if (program.expected_exit) return fmt::format("{}, where {} was expected", text, *program.expected_exit);
  if (!is_everywhere || !WIFEXITED(run.status)) return text;
  return fmt::format("{}; if that code is normal, give --expect-exit {}", text, WEXITSTATUS(run.status));
}

void describe_output(Row& row) {
  const Conduct& conduct = row.conduct;
  if (conduct.standard_output == Output::varies)
    row.notes.emplace_back("the standard output changes from run to run, so it was not compared");
  if (conduct.standard_error == Output::varies)
    row.notes.emplace_back("the standard error changes from run to run, so it was not compared");
  for (const auto& [name, stream] :
       {std::pair{"output", conduct.standard_output}, {"error", conduct.standard_error}}) {
    if (stream != Output::different) continue;
    const std::string text =
        fmt::format("its standard {} differs from that of {}", name, conduct.output_held_against);
    conduct.fails_by_output
        ? row.failures.push_back(text + "; if that is expected, give --allow-different-output")
        : row.notes.push_back(text);
  }
}

std::vector<std::string> remarks_on_processes(std::span<const Row> sides) {
  std::vector<std::string> remarks;
  const auto remark_on = [&](std::set<std::string> Conduct::* names,
                             fmt::format_string<std::string, std::string> form) {
    for (const auto& [quoted, with] : by_clause(sides, [&](const Row& row) {
           std::vector<std::string> all;
           for (const std::string& name : row.conduct.*names) all.push_back(in_quotes(name));
           return all.empty() ? "" : listed(all);
         }))
      remarks.push_back(fmt::format(form, listed(with), std::string{quoted}));
  };
  remark_on(&Conduct::left_running, "With {}, {} idled on after the program, and was ended.");
  remark_on(&Conduct::other_runtimes, "With {}, the program loaded {} as well, and may have worked in that.");
  remark_on(&Conduct::uncounted, "With {}, nothing could be counted in {}; `impel profile` says why.");
  return remarks;
}

std::string describe_core_use(const CoreUse& use, bool in_turn) {
  if (use.kind == CoreUse::Kind::mostly_waits) {
    return fmt::format("The program mostly waits: alone, it worked for {} of {}{}.",
                       format_milliseconds(use.cpu_seconds), format_milliseconds(use.wall_seconds),
                       in_turn ? "" : ", and only --in-turn compares the whole");
  }
  return fmt::format("The program uses several cores, about {:.1f} when it is alone{}.", use.cores,
                     in_turn ? "" : ", but it was timed on one; --in-turn gives it all of them");
}

}  // namespace

std::string on_skipped_roles(std::span<const Row> sides) {
  std::vector<std::string> sentences;
  for (const auto& [roles, names] :
       by_clause(sides, [](const Row& row) { return roles_of(row, &Limitation::is_skipped_role); })) {
    sentences.push_back(fmt::format("{} had to skip {}, so {} not compared.", listed(names), roles,
                                    names.size() > 1 ? "they are" : "it is"));
  }
  return paragraph(sentences);
}

std::string on_altered_roles(std::span<const Row> sides) {
  std::vector<std::string> sentences;
  for (const auto& [roles, names] :
       by_clause(sides, [](const Row& row) { return roles_of(row, &Limitation::emulated); }))
    sentences.push_back(fmt::format("On {}, {} had to be emulated.", listed(names), roles));
  std::map<std::string, std::vector<std::string>> behind;
  for (const Row& row : sides) {
    for (const Limitation& limitation : row.limitations) {
      if (limitation.reached)
        behind[limitation.feature].push_back(
            fmt::format("{} on {}", percent(std::floor(*limitation.reached * 1000) / 1000), row.side));
    }
  }
  for (const auto& [rate, shares] : behind)
    sentences.push_back(fmt::format("The {} was missed: it reached only {}.", rate, listed(shares)));
  return paragraph(sentences);
}

std::string describe_limitation(const Limitation& limitation) {
  const char* state = limitation.emulated                      ? "emulated"
                      : limitation.reached                     ? "missed"
                      : threshold_named_in(limitation.feature) ? "skipped"
                                                               : "unsupported";
  return fmt::format("{} {}: {}", state, limitation.feature, limitation.detail);
}

std::vector<std::string> withheld_last_words(const Comparison& comparison) {
  std::vector<std::string> lines;
  if (!comparison.program || comparison.program->shows_arguments) return lines;
  for (const auto& [ending, names] : by_clause(comparison.rows, [](const Row& row) {
         const auto& run = row.conduct.wrong_ending;
         return run && !run->last_words.empty() ? describe_ending(*run) : "";
       }))
    lines.push_back(fmt::format("with {}, the program ended with {}", listed(names), ending));
  return lines;
}

std::string on_uncounted_sides(std::span<const Row> sides) {
  std::vector<std::string> names;
  for (const Row& row : sides) {
    if (!row.counts && row.passed()) names.push_back(row.side);
  }
  if (names.empty() || sides.front().counts_may_vary) return "";
  return fmt::format("{} {} no cache counts, so {} not run.", listed(names),
                     names.size() > 1 ? "have" : "has", names.size() > 1 ? "they were" : "it was");
}

std::string on_estimates_for_runtimes(std::span<const Row> sides) {
  const Row& first = reference_among(sides);
  const bool has_one = std::ranges::any_of(sides, [&](const Row& row) {
    return row.added_seconds && row.runtime != first.runtime && !(row.counts && first.counts);
  });
  return has_one ? "Do not rely on the estimate for another runtime: a replay has only the lookups, and for "
                   "GCC's runtime it held in none of 7 programs."
                 : "";
}

void describe_conduct(Comparison& comparison) {
  std::ranges::move(remarks_on_processes(comparison.rows), std::back_inserter(comparison.remarks));
  const Program program = comparison.program.value_or(Program{});
  const bool all_end_wrongly = std::ranges::all_of(
      comparison.rows, [](const Row& row) { return row.conduct.wrong_ending.has_value(); });
  for (Row& row : comparison.rows) {
    const Conduct& conduct = row.conduct;
    if (conduct.wrong_ending)
      row.failures.push_back(describe_wrong_ending(conduct, program, all_end_wrongly));
    for (const std::string& name : conduct.left_running)
      row.notes.push_back(fmt::format("{} idled on after the program, and was ended", in_quotes(name)));
    for (const std::string& library : conduct.other_runtimes)
      row.notes.push_back(
          fmt::format("the program loaded {} as well, and may have worked in that", in_quotes(library)));
    describe_output(row);
    row.conduct = {};
  }
  if (const auto use = std::exchange(comparison.core_use, std::nullopt))
    comparison.remarks.push_back(describe_core_use(*use, program.in_turn));
}

}  // namespace impel

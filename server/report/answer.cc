#include "server/report/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "server/report/caveats.h"
#include "server/report/phrases.h"
#include "server/report/sends_report.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

using Candidates = std::vector<Candidate>;
using Names = std::vector<std::string>;

constexpr char kNothingTimed[] = "Nothing was timed, so this says nothing of speed.";
constexpr char kOldReplay[] =
    "An earlier Impel timed this replay in a way that can favour the worse cache, so measure it again.";

Names names_of(const Candidates& sides, auto qualify) {
  Names names;
  for (const Candidate& side : sides) {
    if (qualify(side)) names.push_back(side.row->side);
  }
  return names;
}

std::string median_in(const Row& row, const char* metric) {
  return format_value(metric, row.find(metric)->ns.median);
}

// The sentences about one workload.
class Explanation {
 public:
  Explanation(const WorkloadDecision& decision, const Comparison& comparison, const GateSettings& gates)
      : sides_{decision.sides},
        chosen_{decision.chosen},
        first_{reference_candidate(decision.sides)},
        decision_{decision},
        comparison_{comparison},
        gates_{gates},
        margin_{fmt::format("{:g}%", comparison.margin * 100)} {}

  [[nodiscard]] std::string text() const {
    const bool counts_builds = comparison_.blocks == 0 && first_.row->build;
    const std::string sends = on_sends(sides_, comparison_, gates_, counts_builds);
    const bool some_fail = std::ranges::any_of(sides_, &Candidate::fails);
    Names sentences{on_skipped_roles(decision_.rows), failures(), some_fail || counts_builds ? sends : ""};
    const auto comparable = std::ranges::count_if(sides_, &Candidate::is_comparable);
    if (std::ranges::all_of(sides_, &Candidate::fails)) {
      sentences.emplace_back("There is nothing to recommend until that is mended.");
    } else if (sides_.size() == 1) {
      sentences.push_back(alone());
    } else if (comparable < 2 && !chosen_) {
      sentences.emplace_back("That leaves nothing to choose between.");
    } else if (comparison_.blocks == 0) {
      sentences.insert(sentences.end(), {counts_builds && !sends.empty() ? "" : choice_by_counts(),
                                         on_uncounted_sides(decision_.rows), kNothingTimed});
    } else {
      // When builds are compared, or only two sides, the answer starts with the slowdown, unless the slower
      // side is the chosen one or the difference matters little to the program. Otherwise it starts with the
      // choice.
      const bool has_builds = std::ranges::any_of(sides_, [&](const Candidate& side) {
        return side.row->runtime != first_.row->runtime || side.row->build;
      });
      const bool is_regression =
          (sides_.size() == 2 || has_builds) && slowest() != chosen_ && !hardly_matters();
      if (hardly_matters()) sentences.emplace_back("The choice matters little to the recorded program.");
      sentences.insert(sentences.end(),
                       {is_regression ? slower() : choice(), is_regression ? choice() : slower()});
      // The fine print is added only if there are fewer than three sentences so far.
      if (std::ssize(sentences) - std::ranges::count(sentences, "") < 3) sentences.push_back(fine_print());
      sentences.push_back(on_estimates_for_runtimes(decision_.rows));
      if (first_.row->replayed && !comparison_.instrument) sentences.emplace_back(kOldReplay);
    }
    if (!some_fail && !counts_builds) sentences.push_back(sends);
    sentences.insert(sentences.end(), {on_altered_roles(decision_.rows), different_output()});
    sentences.insert(sentences.end(), comparison_.remarks.begin(), comparison_.remarks.end());
    sentences.push_back(account_of_sweep());
    return paragraph(sentences);
  }

 private:
  [[nodiscard]] const std::string& first() const { return first_.row->side; }
  [[nodiscard]] bool is_other(const Candidate& side) const {
    return &side != &first_ && side.is_comparable();
  }
  [[nodiscard]] std::string it_takes(const Candidate& side, const Measurement& measurement) const {
    return takes(*side.row, measurement, *first_.row);
  }

  // Whether a replay shows differences, but all are too small to matter to the recorded program.
  [[nodiscard]] bool hardly_matters() const {
    const auto differs = [](const Candidate& side) {
      return side.is(Verdict::faster) || side.is(Verdict::slower);
    };
    return std::ranges::any_of(sides_, differs) && std::ranges::all_of(sides_, [&](const Candidate& side) {
             return !is_other(side) || is_little_for_the_program(*side.row);
           });
  }

  [[nodiscard]] std::string failure_of(const Candidate& side) const {
    if (!side.row->passed())
      return side.row->failures.empty() ? "it gave wrong answers" : side.row->failures.front();
    const auto finding = std::ranges::find_if(gates_.baseline->findings, [&](const BaselineFinding& each) {
      return &comparison_.rows[each.row] == side.row && each.kind == BaselineFinding::Kind::regression;
    });
    return fmt::format("against {}, {}", gates_.baseline->standard(), describe_finding(*finding));
  }

  [[nodiscard]] std::string account_of_sweep() const {
    if (!first_.row->sweep || comparison_.blocks == 0) return "";
    return fmt::format(
        "Of {} that were counted, {} were timed, and the best was timed again for these figures.",
        decision_.rows.size(),
        std::ssize(decision_.rows) - std::ranges::count_if(decision_.rows, &Row::was_left_untimed));
  }

  [[nodiscard]] std::string failures() const {
    const auto failing = std::ranges::find_if(sides_, &Candidate::fails);
    if (failing == sides_.end()) return "";
    const Names names = names_of(sides_, std::mem_fn(&Candidate::fails));
    return fmt::format("{} failed{}: {}.", listed(names), names.size() > 1 ? ". For " + names.front() : "",
                       failure_of(*failing));
  }

  [[nodiscard]] std::string different_output() const {
    const Names names = names_of(
        sides_, [](const Candidate& side) { return !side.fails() && side.row->output == Output::different; });
    if (names.empty()) return "";
    return fmt::format("Beware that the program's output is different with {} than with {}, every time.",
                       listed(names), first());
  }

  [[nodiscard]] static std::string a_run_with(const Row& row) {
    if (!row.find(kCpuTime)) return "";
    const std::string wall =
        row.find(kWallTime) ? fmt::format(" lasts {}, and", median_in(row, kWallTime)) : "";
    return fmt::format("With {}, a run{} takes {} of CPU time and {} of memory.", row.side, wall,
                       median_in(row, kCpuTime), median_in(row, kPeakMemory));
  }

  [[nodiscard]] std::string alone() const {
    std::string figures;
    if (first_.row->find(kCpuTime)) {
      figures += ' ' + a_run_with(*first_.row);
    } else if (first_.time) {
      figures += fmt::format(" Its {} is {}.", metric_title(first_.time->metric, *first_.row),
                             format_value(first_.time->metric, first_.time->ns.median));
    }
    if (const auto& counts = first_.row->counts)
      figures += fmt::format(" It misses {}, and its caches take {}.", how_often(counts->misses),
                             format_bytes(static_cast<double>(counts->bytes)));
    return fmt::format("Only {} was run, so there is nothing to choose between.{}", first(), figures);
  }

  [[nodiscard]] std::string choice_by_counts() const {
    const auto lowest = [&](std::uint64_t ExactCounts::* count) {
      return std::ranges::min_element(sides_, {},
                                      [&](const Candidate& side) {
                                        return side.fails() || !side.row->counts ? UINT64_MAX
                                                                                 : *side.row->counts.*count;
                                      })
          ->row;
    };
    const Row *misses = lowest(&ExactCounts::misses), *probes = lowest(&ExactCounts::probes),
              *bytes = lowest(&ExactCounts::bytes);
    const bool has_probes = !first_.row->counts_may_vary;
    if (!misses->counts) return "None of the others has cache counts.";
    if (const Names counted =
            names_of(sides_, [](const Candidate& side) { return side.row->counts.has_value(); });
        counted.size() == 1)
      return fmt::format("Only {} has cache counts: it misses {}.", counted.front(),
                         how_often(misses->counts->misses));
    const std::string memory = format_bytes(static_cast<double>(bytes->counts->bytes));
    if (chosen_) {
      return fmt::format("Choose {}: nothing else has fewer cache misses ({}){} or needs less memory ({}).",
                         chosen_->row->side, misses->counts->misses,
                         has_probes ? ", looks at fewer cache slots" : "", memory);
    }
    if (misses == probes && probes == bytes)
      return fmt::format(
          "The choice does not matter here: all have {} cache misses and need {} for their caches.",
          misses->counts->misses, memory);
    return fmt::format(
        "Nothing wins on every count: {} has the fewest cache misses ({}), {}and {} needs the least memory "
        "({}).",
        misses->side, misses->counts->misses,
        has_probes ? probes->side + " looks at the fewest cache slots, " : "", bytes->side, memory);
  }

  [[nodiscard]] const Candidate* slowest() const {
    const Candidate* worst = nullptr;
    for (const Candidate& side : sides_) {
      if (side.fails() || !side.slower_measure) continue;
      const auto rank = [](const Candidate& each) {
        return std::pair{each.slower_measure == each.time, each.slower_measure->judgement->ratio};
      };
      if (!worst || rank(side) > rank(*worst)) worst = &side;
    }
    return worst;
  }

  [[nodiscard]] std::string slower() const {
    const Candidate* worst = slowest();
    if (!worst) return "";
    const auto is_only_larger = [](const Candidate& side) {
      return side.slower_measure->metric == kPeakMemory;
    };
    const Names rest = names_of(sides_, [&](const Candidate& side) {
      return is_other(side) && side.slower_measure && &side != worst &&
             is_only_larger(side) == is_only_larger(*worst);
    });
    if (is_only_larger(*worst)) {
      if (worst == chosen_) return "";  // the choice gives its memory
      return fmt::format("{} {}{}.", worst->row->side, it_takes(*worst, *worst->slower_measure),
                         rest.empty() ? ""
                                      : fmt::format(", and {} {} more too", listed(rest),
                                                    rest.size() > 1 ? "need" : "needs"));
    }
    const bool rest_is_near = std::ranges::all_of(sides_, [&](const Candidate& side) {
      return std::ranges::count(rest, side.row->side) == 0 || is_little_for_the_program(*side.row);
    });
    return fmt::format(
        "{} it {}.{}", worst == chosen_ ? "Against that," : worst->row->side + " is slower:",
        it_takes(*worst, *worst->slower_measure),
        rest.empty() ? ""
                     : fmt::format(" {} {} slower too{}.", listed(rest), rest.size() > 1 ? "are" : "is",
                                   rest_is_near && !hardly_matters() ? ", by little for the program" : ""));
  }

  [[nodiscard]] std::string choice() const {
    if (decision_.fell_behind)
      return fmt::format("Nothing is recommended: {} looks best, but it did less of the work.",
                         decision_.fell_behind->row->side);
    if (chosen_ && chosen_ != &first_) {
      const Judgement& time = chosen_->judgement;
      const std::string speed =
          !chosen_->time ? "fails nothing"
          : time.low > 1 || time.high < 1
              ? it_takes(*chosen_, *chosen_->time)
              : fmt::format("is as fast as {} to within {}", first(), bound_of(time.low, time.high));
      return fmt::format("Choose {}: it {}, and {}.", chosen_->row->side, speed,
                         memory_of(*chosen_->row, *first_.row));
    }
    // A faster side goes unchosen only if it is another runtime with a small gain, or fails on another
    // measure.
    const auto faster =
        std::ranges::find_if(sides_, [](const Candidate& side) { return side.is(Verdict::faster); });
    if (faster != sides_.end()) {
      return fmt::format(
          "{} {}. {}", faster->row->side, it_takes(*faster, *faster->time),
          faster->contends()
              ? "Runtimes differ in more than lookups, so choose with `impel compare -- PROGRAM`."
              : "It fails the gate on another measure.");
    }
    const Names same = names_of(sides_, [&](const Candidate& side) {
      return is_other(side) && side.is(Verdict::same) &&
             (!side.slower_measure || side.slower_measure->metric == kPeakMemory);
    });
    const Names open = names_of(
        sides_, [&](const Candidate& side) { return is_other(side) && side.is(Verdict::inconclusive); });
    double low = 1, high = 1;
    for (const Candidate& side : sides_) {
      if (std::ranges::count(open.empty() ? same : open, side.row->side) == 0) continue;
      low = std::min(low, side.judgement.low);
      high = std::max(high, side.judgement.high);
    }
    if (!open.empty()) {
      const bool has_interval = std::ranges::none_of(
          sides_, [&](const Candidate& side) { return is_other(side) && side.judgement.too_few_blocks; });
      const std::string range = has_interval && (low < 1 || high > 1)
                                    ? fmt::format(", which may take anything from {} less time to {} more",
                                                  percent(1 - low), percent(high - 1))
                                    : "";
      return fmt::format("{} to tell {} from {}{}.",
                         chosen_ ? fmt::format("Keep {} for now: too little was measured", first())
                                 : "Too little was measured",
                         first(), listed(open), range);
    }
    if (!chosen_ && same.empty()) return "";
    if (!chosen_)
      return fmt::format("The choice does not matter for speed: {} {} within {} of {}.", listed(same),
                         same.size() > 1 ? "are" : "is", bound_of(low, high), first());
    if (same.empty()) return fmt::format("Choose {}.", first());
    return fmt::format("Keep {}: nothing is clearly faster, and {} {} within {} of it.", first(),
                       listed(same), same.size() > 1 ? "are" : "is", bound_of(low, high));
  }

  // Why others that are faster than the first side were passed over.
  [[nodiscard]] std::string rivals() const {
    if (!chosen_ || !chosen_->is(Verdict::faster)) return "";
    const Names names = names_of(sides_, [&](const Candidate& side) {
      return &side != chosen_ && side.is(Verdict::faster) && side.judgement.low <= chosen_->judgement.high;
    });
    if (names.empty()) return "";
    return fmt::format("{} {} about as fast, but {} no less memory.", listed(names),
                       names.size() > 1 ? "are" : "is", names.size() > 1 ? "need" : "needs");
  }

  // Describes the largest real difference that is inside the margin, and how the sides' memory compares.
  [[nodiscard]] std::string fine_print() const {
    const Candidate* small = nullptr;
    const Candidate* other = nullptr;  // whose memory differs most from the first side's
    const auto weight = [&](const Candidate& side) {
      return side.row->counts && first_.row->counts ? std::abs(static_cast<double>(side.row->counts->bytes) -
                                                               static_cast<double>(first_.row->counts->bytes))
                                                    : 0;
    };
    for (const Candidate& side : sides_) {
      if (!is_other(side) || &side == chosen_) continue;
      const bool is_real = side.is(Verdict::same) && (side.judgement.low > 1 || side.judgement.high < 1);
      // A gain matters more to the reader than a loss.
      const auto rank = [](const Candidate& each) {
        return std::pair{each.judgement.ratio < 1, std::abs(each.judgement.ratio - 1)};
      };
      if (is_real && (!small || rank(side) > rank(*small))) small = &side;
      if (!other || weight(side) > weight(*other)) other = &side;
    }
    if (small) {
      return fmt::format("{} {}, which is real but inside the margin of {}, and it {}.", small->row->side,
                         it_takes(*small, *small->time), margin_, memory_of(*small->row, *first_.row));
    }
    const bool choice_has_figures = chosen_ && chosen_->is(Verdict::faster);
    if (first_.row->find(kCpuTime) && !choice_has_figures)
      return a_run_with(*(chosen_ ? chosen_ : &first_)->row);
    if (!other || (chosen_ && chosen_ != &first_)) return rivals();
    return fmt::format("Beside {}, {} {}.", first(), other->row->side, memory_of(*other->row, *first_.row));
  }

  const Candidates& sides_;
  const Candidate* chosen_;
  const Candidate& first_;
  const WorkloadDecision& decision_;
  const Comparison& comparison_;
  const GateSettings& gates_;
  const std::string margin_;
};

// Joins the sentences that `sentences_on` gives for each workload, each after the workload's title.
std::string for_each_workload(const Decision& decision, std::string (*sentences_on)(std::span<const Row>)) {
  Names all;
  for (const WorkloadDecision& workload : decision.workloads) {
    if (const std::string text = sentences_on(workload.rows); !text.empty())
      all.push_back(workload.rows.front().title() + ": " + text);
  }
  return paragraph(all);
}

std::string overall_choice(const Decision& decision, bool timed) {
  Names chosen_on, won;
  std::set<std::string> winners;
  double low = 1, high = 1;
  bool is_open = false, all_are_same = timed;
  const Row* chosen = decision.chosen_for_all;
  for (const WorkloadDecision& workload : decision.workloads) {
    const std::string title = workload.rows.front().title();
    if (workload.chosen && chosen && workload.chosen->row->side == chosen->side) {
      chosen_on.push_back(title);
    } else if (workload.chosen && winners.insert(workload.chosen->row->side).second) {
      won.push_back(fmt::format("{} on {}", workload.chosen->row->side, title));
    }
    for (const Candidate& side : workload.sides) {
      low = std::min(low, side.judgement.low);
      high = std::max(high, side.judgement.high);
      is_open |= timed && side.is(Verdict::inconclusive);
      all_are_same &= side.is(Verdict::same) && workload.sides.size() > 1;
    }
  }
  const std::string& first = reference_among(decision.workloads.front().rows).side;
  if (chosen) {
    return fmt::format("choose {}: it is the choice on {}{}.{}", chosen->side, listed(chosen_on),
                       timed && chosen->side != first
                           ? fmt::format(", and is shown to be slower than {} on none", first)
                           : "",
                       won.empty() ? "" : fmt::format(" For one workload alone, choose {}.", listed(won)));
  }
  if (!won.empty()) return fmt::format("nothing wins everywhere: choose {}.", listed(won));
  if (is_open) return "too little was measured to choose.";
  if (!all_are_same) return "nothing stands out to recommend.";
  return fmt::format("the choice does not matter for speed: all are within {} of {}.", bound_of(low, high),
                     first);
}

Answer overall(const Comparison& comparison, const Decision& decision) {
  const bool timed = comparison.blocks > 0;
  Names failing;
  for (const WorkloadDecision& workload : decision.workloads) {
    if (std::ranges::any_of(workload.sides, &Candidate::fails))
      failing.push_back(workload.rows.front().title());
  }
  const bool has_old_replay =
      timed && !comparison.instrument && std::ranges::any_of(comparison.rows, &Row::replayed);
  std::string on_estimates;
  for (const WorkloadDecision& workload : decision.workloads) {
    if (on_estimates.empty()) on_estimates = on_estimates_for_runtimes(workload.rows);
  }
  return {kAllWorkloads,
          decision.chosen_for_all ? std::optional{decision.chosen_for_all->side} : std::nullopt,
          paragraph({for_each_workload(decision, on_skipped_roles),
                     timed ? "" : on_uncounted_sides(decision.workloads.front().rows),
                     failing.empty() ? "" : fmt::format("Something failed on {}.", listed(failing)),
                     comparison.rows.front().machine
                         ? "Across the different machines,"
                         : fmt::format("Across the {} workloads,", decision.workloads.size()),
                     overall_choice(decision, timed), for_each_workload(decision, on_altered_roles),
                     on_estimates, has_old_replay ? kOldReplay : "", timed ? "" : kNothingTimed})};
}

}  // namespace

std::vector<Answer> answers_of(const Comparison& comparison, const Decision& decision,
                               const GateSettings& gates) {
  std::vector<Answer> answers;
  for (const WorkloadDecision& workload : decision.workloads) {
    answers.push_back({workload.rows.front().title(),
                       workload.chosen ? std::optional{workload.chosen->row->side} : std::nullopt,
                       Explanation{workload, comparison, gates}.text()});
  }
  if (answers.size() > 1) answers.push_back(overall(comparison, decision));
  return answers;
}

std::string advice_in_words(const Advice& advice) {
  switch (advice.kind) {
    case Advice::Kind::none:
      break;
    case Advice::Kind::blocks:
      return fmt::format("To settle what is open, measure for longer with --blocks {:.0f}.", advice.amount);
    case Advice::Kind::budget_seconds:
      return fmt::format("To settle what is open, measure for longer with --budget {:.0f}s.", advice.amount);
    case Advice::Kind::margin_percent:
      return fmt::format(
          "What is open lies too near the margin to settle. If a difference of {0}% does not matter to you, "
          "use --margin {0}%.",
          advice.amount);
  }
  return "";
}

std::string describe_finding(const BaselineFinding& finding) {
  using enum BaselineFinding::Kind;
  const auto& [row, kind, subject, saved, now] = finding;
  if (kind == uncounted)
    return saved == 0 ? "the baseline has no count of the sends, so they were not gated; save a new one"
                      : "this runtime does not count sends, so they were not gated";
  if (kind == no_row) return "the baseline has no row for " + subject;
  if (kind == other_workload) return "the workload has changed since the baseline was saved";
  if (kind == other_seed) return fmt::format("the baseline was saved with seed {}, not {}", saved, now);
  if (kind == other_passes) return fmt::format("the baseline was saved with --passes {}", saved);
  if (kind == other_sends)
    return fmt::format("the workload has changed: it makes {} sends, and made {} for the baseline", now,
                       saved);
  const double change = 100 * (static_cast<double>(now) / static_cast<double>(saved) - 1);
  return fmt::format("{} {} from {} to {}{}", subject, now < saved ? "fell" : "rose", saved, now,
                     saved > 0 ? fmt::format(" ({:+.2f}%)", change) : "");
}

}  // namespace impel

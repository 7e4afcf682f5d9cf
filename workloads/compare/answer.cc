#include "workloads/compare/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "workloads/compare/choice.h"
#include "workloads/compare/metrics.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

using Candidates = std::vector<Candidate>;
using Names = std::vector<std::string>;

// One call site sends every message of a replay, so the processor predicts it otherwise than the program.
constexpr char kReplayWarning[] =
    "A replay can rank these differently from the real program, so confirm with `impel compare -- PROGRAM`.";

// "a", "a and b", "a, b and c", "a, b, c and 4 more".
std::string listed(Names names) {
  constexpr std::size_t kMostListed = 4;
  if (names.size() > kMostListed) {
    names[kMostListed - 1] = fmt::format("{} more", names.size() - kMostListed + 1);
    names.resize(kMostListed);
  }
  if (names.size() == 1) return names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

Names names_of(const Candidates& sides, auto qualify) {
  Names names;
  for (const Candidate& side : sides) {
    if (qualify(side)) names.push_back(side.row->side);
  }
  return names;
}

std::string percent(double fraction) {
  return fmt::format("{:.{}f}%", fraction * 100, std::abs(fraction) < 0.0995 ? 1 : 0);
}

// How far an interval reaches from 1, rounded up.
std::string bound_of(double low, double high) {
  const double reach = std::max({high - 1, 1 - low, 0.001});
  return percent(reach < 0.099 ? std::ceil(reach * 1000) / 1000 : std::ceil(reach * 100) / 100);
}

// "takes 12% less time a send than adaptive (11% to 13%)"
std::string takes_in_proportion(const Candidate& side, const Measurement& measurement,
                                const std::string& first) {
  const auto [ratio, low, high] =
      std::tuple{measurement.judgement->ratio, measurement.judgement->low, measurement.judgement->high};
  const Metric* metric = find_metric(measurement.metric);
  std::string what = metric ? metric->phrase : "on " + measurement.metric;
  if (measurement.metric == kThroughput && side.row->threads == 0) what = "an operation";
  if (ratio >= 2 && measurement.metric == kPeakMemory)
    return fmt::format("needs {:.1f} times as much memory as {} ({:.1f} to {:.1f})", ratio, first, low, high);
  if (ratio >= 2)
    return fmt::format("takes {:.1f} times as long {} as {} ({:.1f} to {:.1f})", ratio, what, first, low,
                       high);
  const double sign = ratio < 1 ? -1 : 1;
  const bool is_memory = measurement.metric == kPeakMemory;
  what = is_memory ? "memory" : (measurement.metric == kCpuTime ? "CPU time " : "time ") + what;
  return fmt::format("{} {} {} {} than {} ({} to {})", is_memory ? "needs" : "takes",
                     percent(sign * (ratio - 1)), ratio < 1 ? "less" : "more", what, first,
                     percent(sign * ((ratio < 1 ? high : low) - 1)),
                     percent(sign * ((ratio < 1 ? low : high) - 1)));
}

// A program's figures mean something by themselves, so they follow: ", or 362 ms against 412 ms".
std::string takes(const Candidate& side, const Measurement& measurement, const Row& first) {
  const std::string words = takes_in_proportion(side, measurement, first.side);
  if (!first.find(kCpuTime)) return words;
  return fmt::format("{}, or {} against {}", words, format_value(measurement.metric, measurement.ns.median),
                     format_value(measurement.metric, first.find(measurement.metric)->ns.median));
}

std::string median_of(const Row& row, const char* metric) {
  return format_value(metric, row.find(metric)->ns.median);
}

// "needs 21 KiB for its caches against 35 KiB"
std::string memory_of(const Row& side, const Row& other) {
  if (side.find(kPeakMemory)) {
    const std::string ours = median_of(side, kPeakMemory);
    if (!other.find(kPeakMemory)) return fmt::format("needs {} of memory", ours);
    const std::string theirs = median_of(other, kPeakMemory);
    return ours == theirs ? fmt::format("needs the same {} of memory", ours)
                          : fmt::format("needs {} of memory against {}", ours, theirs);
  }
  const bool exact = side.counts && other.counts;
  if (!exact && !(side.runtime_bytes && other.runtime_bytes)) return "was not weighed";
  const auto bytes = [&](const Row& row) {
    return format_bytes(exact ? static_cast<double>(row.counts->bytes) : *row.runtime_bytes);
  };
  if (bytes(side) == bytes(other))
    return fmt::format("needs the same {} {}", bytes(side), exact ? "for its caches" : "of memory");
  return fmt::format("needs {}{} {} against {}", exact ? "" : "about ", bytes(side),
                     exact ? "for its caches" : "of memory", bytes(other));
}

// The sentences about one workload.
class Explanation {
 public:
  Explanation(const Candidates& sides, const Candidate* chosen, const Comparison& comparison)
      : sides_{sides},
        chosen_{chosen},
        first_{sides.front()},
        comparison_{comparison},
        margin_{fmt::format("{:g}%", comparison.margin * 100)} {}

  [[nodiscard]] std::string text(bool timed) const {
    Names sentences{failures()};
    if (std::ranges::all_of(sides_, &Candidate::fails)) {
      sentences.emplace_back("There is nothing to recommend until that is mended.");
    } else if (sides_.size() == 1) {
      sentences.push_back(alone());
    } else if (!timed) {
      sentences.insert(sentences.end(),
                       {choice_by_counts(), "Nothing was timed, so this says nothing of speed."});
    } else {
      // Between builds, or between two things, a slowdown is the news, unless it is the winner's price.
      // Among policies, the winner is.
      const bool has_builds = std::ranges::any_of(
          sides_, [&](const Candidate& side) { return side.row->runtime != first_.row->runtime; });
      const bool is_regression = (sides_.size() == 2 || has_builds) && slowest() != chosen_;
      // There is room for three sentences, and a warning takes the place of the least important.
      const bool warns = chosen_ && first_.row->replayed;
      const std::string loss = warns && !failures().empty() ? "" : slower();
      sentences.insert(sentences.end(), {is_regression ? loss : choice(), is_regression ? choice() : loss});
      if (std::ranges::count(sentences, "") > (warns ? 1 : 0)) sentences.push_back(fine_print());
      if (warns) sentences.emplace_back(kReplayWarning);
    }
    sentences.push_back(different_output());
    sentences.insert(sentences.end(), comparison_.remarks.begin(), comparison_.remarks.end());
    std::erase(sentences, "");
    return fmt::format("{}", fmt::join(sentences, " "));
  }

 private:
  [[nodiscard]] const std::string& first() const { return first_.row->side; }
  [[nodiscard]] bool is_other(const Candidate& side) const { return &side != &first_ && !side.fails(); }

  [[nodiscard]] std::string failures() const {
    const auto failing = std::ranges::find_if(sides_, &Candidate::fails);
    if (failing == sides_.end()) return "";
    const Names names = names_of(sides_, std::mem_fn(&Candidate::fails));
    return fmt::format("{} failed{}: {}.", listed(names), names.size() > 1 ? ", the first like this" : "",
                       failing->failure);
  }

  [[nodiscard]] std::string different_output() const {
    const Names names =
        names_of(sides_, [](const Candidate& side) { return side.row->output == Output::different; });
    if (names.empty()) return "";
    const auto reference =
        std::ranges::find_if(sides_, [](const Candidate& side) { return side.row->passed(); });
    return fmt::format("Beware that the program's output is different with {} than with {}, every time.",
                       listed(names), reference->row->side);
  }

  [[nodiscard]] static std::string a_run_with(const Row& row) {
    if (!row.find(kCpuTime)) return "";
    const std::string wall =
        row.find(kWallTime) ? fmt::format(" lasts {}, and", median_of(row, kWallTime)) : "";
    return fmt::format("With {}, a run{} takes {} of CPU time and {} of memory.", row.side, wall,
                       median_of(row, kCpuTime), median_of(row, kPeakMemory));
  }

  [[nodiscard]] std::string alone() const {
    std::string figures;
    if (first_.time && comparison_.program) {
      figures += ' ' + a_run_with(*first_.row);
    } else if (first_.time) {
      figures += fmt::format(" Its {} is {}.", metric_title(first_.time->metric),
                             format_time(first_.time->ns.median * 1e-9));
    }
    if (const auto& counts = first_.row->counts)
      figures += fmt::format(" It misses {} times, and its caches take {}.", counts->misses,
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
    const bool has_probes = !comparison_.program;
    if (!misses->counts) return "None of the others has cache counts.";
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
      return fmt::format("{} {}{}.", worst->row->side, takes(*worst, *worst->slower_measure, *first_.row),
                         rest.empty() ? ""
                                      : fmt::format(", and {} {} more too", listed(rest),
                                                    rest.size() > 1 ? "need" : "needs"));
    }
    return fmt::format(
        "{} it {}{}.", worst == chosen_ ? "Against that," : worst->row->side + " is slower:",
        takes(*worst, *worst->slower_measure, *first_.row),
        rest.empty() ? ""
                     : fmt::format(", and {} {} slower too", listed(rest), rest.size() > 1 ? "are" : "is"));
  }

  [[nodiscard]] std::string choice() const {
    if (chosen_ && chosen_ != &first_) {
      const Judgement& time = chosen_->judgement;
      const std::string speed =
          !chosen_->time ? "fails nothing"
          : time.low > 1 || time.high < 1
              ? takes(*chosen_, *chosen_->time, *first_.row)
              : fmt::format("is as fast as {} to within {}", first(), bound_of(time.low, time.high));
      return fmt::format("Choose {}: it {}, and {}.", chosen_->row->side, speed,
                         memory_of(*chosen_->row, *first_.row));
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

  // The largest difference that is real and inside the margin, and what memory is at stake.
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
                         takes(*small, *small->time, *first_.row), margin_,
                         memory_of(*small->row, *first_.row));
    }
    const bool choice_has_figures = chosen_ && chosen_->is(Verdict::faster);
    if (comparison_.program && !choice_has_figures) return a_run_with(*(chosen_ ? chosen_ : &first_)->row);
    if (!other || (chosen_ && chosen_ != &first_)) return rivals();
    return fmt::format("Beside {}, {} {}.", first(), other->row->side, memory_of(*other->row, *first_.row));
  }

  const Candidates& sides_;
  const Candidate* chosen_;
  const Candidate& first_;
  const Comparison& comparison_;
  const std::string margin_;
};

// Starts with a space, unless it is empty.
std::string account_of_sweep(const Candidates& sides, bool timed) {
  if (!sides.front().row->sweep || !timed) return "";
  const auto untimed =
      std::ranges::count_if(sides, [](const Candidate& side) { return side.row->was_left_untimed(); });
  return fmt::format(
      " Of {} that were counted, {} were timed, and the best was timed again for these figures.",
      sides.size(), std::ssize(sides) - untimed);
}

// A side is chosen for all the workloads only if it fails on none and is shown to be slower on none.
Answer overall(const std::vector<Candidates>& workloads, std::span<const Answer> answers, bool timed) {
  const std::string across = workloads.front().front().row->machine
                                 ? "Across the different machines,"
                                 : fmt::format("Across the {} workloads,", workloads.size());
  const std::string& first = workloads.front().front().row->side;
  Names failing, won;
  std::set<std::string> winners;
  double low = 1, high = 1;
  bool open = false;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    if (std::ranges::any_of(workloads[i], &Candidate::fails)) failing.push_back(answers[i].workload);
    if (answers[i].recommended && winners.insert(*answers[i].recommended).second)
      won.push_back(fmt::format("{} on {}", *answers[i].recommended, answers[i].workload));
    for (const Candidate& side : workloads[i]) {
      low = std::min(low, side.judgement.low);
      high = std::max(high, side.judgement.high);
      open |= timed && side.is(Verdict::inconclusive);
    }
  }
  Answer answer{
      kAllWorkloads, {}, failing.empty() ? "" : fmt::format("Something failed on {}. ", listed(failing))};
  double lowest_mean = INFINITY;
  for (std::size_t index = 0; index < workloads.front().size(); ++index) {
    const std::string& name = workloads.front()[index].row->side;
    double mean = 0;
    bool safe = winners.contains(name);
    for (const Candidates& sides : workloads) {
      safe &= !sides[index].fails() && !sides[index].slower_measure;
      mean += std::log(sides[index].judgement.ratio);
    }
    if (!safe || mean >= lowest_mean || (!timed && winners.size() > 1)) continue;
    lowest_mean = mean;
    answer.recommended = name;
  }
  Names chosen_on;
  bool rests_on_a_replay = false;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].recommended == answer.recommended) chosen_on.push_back(answers[i].workload);
    rests_on_a_replay |= timed && answers[i].recommended && workloads[i].front().row->replayed;
  }
  if (answer.recommended) {
    answer.text +=
        fmt::format("{} choose {}: it is the choice on {}", across, *answer.recommended, listed(chosen_on));
    std::erase_if(won,
                  [&](const std::string& each) { return each.starts_with(*answer.recommended + " on "); });
    if (timed && *answer.recommended != first)
      answer.text += fmt::format(", and is shown to be slower than {} on none", first);
    answer.text += won.empty() ? "." : fmt::format(". For one workload alone, choose {}.", listed(won));
  } else if (!won.empty()) {
    answer.text += fmt::format("{} nothing wins everywhere: choose {}.", across, listed(won));
  } else if (!timed || !failing.empty() || workloads.front().size() == 1) {
    answer.text += across + " nothing stands out to recommend.";
  } else {
    answer.text += open ? across + " too little was measured to choose."
                        : fmt::format("{} the choice does not matter for speed: all are within {} of {}.",
                                      across, bound_of(low, high), first);
  }
  if (rests_on_a_replay && failing.empty()) answer.text += std::string{" "} + kReplayWarning;
  return answer;
}

}  // namespace

void add_answer(Comparison& comparison, const std::map<std::size_t, std::string>& failed_gates) {
  const bool timed = comparison.blocks > 0;
  const auto number_of = [&](const Candidate& side) -> std::size_t {
    return side.row - comparison.rows.data();
  };
  std::vector<Candidates> workloads;
  std::set<std::string>
      finalists;  // of a sweep, only these have timings that can be trusted, or a failure to tell
  for (const auto rows : comparison.workloads()) {
    for (Candidate& side : workloads.emplace_back(candidates_of(rows))) {
      if (!side.fails() && failed_gates.contains(number_of(side)))
        side.failure = failed_gates.at(number_of(side));
      comparison.rows[number_of(side)].best = false;
      const auto& sweep = side.row->sweep;
      if (!timed || !sweep || sweep->stage == SweepStage::timed_again || side.fails())
        finalists.insert(side.row->side);
    }
  }
  comparison.answer.clear();
  for (Candidates& sides : workloads) {
    const std::string swept = account_of_sweep(sides, timed);
    std::erase_if(sides, [&](const Candidate& side) { return !finalists.contains(side.row->side); });
    const Candidate* chosen = choose(sides, timed);
    for (const Candidate& side : sides)
      comparison.rows[number_of(side)].best = is_best(side, sides, chosen, comparison.margin);
    comparison.answer.push_back({sides.front().row->title(),
                                 chosen ? std::optional{chosen->row->side} : std::nullopt,
                                 Explanation{sides, chosen, comparison}.text(timed) + swept});
  }
  if (workloads.size() > 1) comparison.answer.push_back(overall(workloads, comparison.answer, timed));
  comparison.advice = advice_on(comparison);
}

}  // namespace impel

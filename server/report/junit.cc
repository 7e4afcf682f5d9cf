#include <fmt/core.h>

#include <algorithm>

#include "server/report/outline.h"

namespace impel {
namespace {

std::string totals(std::span<const Check> checks) {
  const auto count = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome); };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", checks.size(),
                     count(Outcome::failed), count(Outcome::error),
                     count(Outcome::skipped) + count(Outcome::unanswered));
}

std::string test_case(const Check& check) {
  constexpr std::array kElements{"system-out", "skipped", "skipped", "failure", "error"};
  const auto detail = markup_text(check.detail);
  const auto attribute = check.outcome == Outcome::passed ? "" : fmt::format(R"( message="{}")", detail);
  return fmt::format(
      "    <testcase classname=\"{0}\" name=\"{1}: {2}\" time=\"0\"><{3}{4}>{5}</{3}></testcase>\n",
      markup_text(check.workload), markup_text(check.side), markup_text(check.name),
      kElements[static_cast<std::size_t>(check.outcome)], attribute, detail);
}

}  // namespace

std::string as_junit(std::string_view name, std::span<const Check> checks, double seconds,
                     std::span<const Answer> answers) {
  std::string out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  out += fmt::format("<testsuites name=\"{}\" {} time=\"{:.3f}\">\n", name, totals(checks), seconds);
  for (auto first = checks.begin(), last = first; first != checks.end(); first = last) {
    last = std::find_if(first, checks.end(),
                        [&](const Check& check) { return check.workload != first->workload; });
    const std::span suite{first, last};
    out += fmt::format("  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n", markup_text(first->workload),
                       totals(suite),
                       seconds * static_cast<double>(suite.size()) / static_cast<double>(checks.size()));
    if (const auto answer = std::ranges::find(answers, first->workload, &Answer::workload);
        answer != answers.end())
      out += fmt::format("    <properties><property name=\"answer\" value=\"{}\"/></properties>\n",
                         markup_text(answer->text));
    for (const auto& check : suite) out += test_case(check);
    out += "  </testsuite>\n";
  }
  return out + "</testsuites>\n";
}

}  // namespace impel

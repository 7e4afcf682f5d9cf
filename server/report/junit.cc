#include <fmt/core.h>

#include <algorithm>

#include "server/report/outline.h"

namespace impel {
namespace {

using Outcome = Check::Outcome;

std::string totals(std::span<const Check> checks) {
  const auto count = [&](Outcome outcome) { return std::ranges::count(checks, outcome, &Check::outcome); };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", checks.size(),
                     count(Outcome::failed), count(Outcome::error), count(Outcome::unanswered));
}

std::string test_case(const Check& check) {
  constexpr std::array kElements{"system-out", "skipped", "failure", "error"};
  const auto detail = markup_text(check.detail);
  const auto attribute = check.outcome == Outcome::passed ? "" : fmt::format(R"( message="{}")", detail);
  return fmt::format("    <testcase classname=\"{0}\" name=\"{1}: {2}\"><{3}{4}>{5}</{3}></testcase>\n",
                     markup_text(check.row->workload), markup_text(check.row->side), markup_text(check.name),
                     kElements[static_cast<std::size_t>(check.outcome)], attribute, detail);
}

}  // namespace

std::string as_junit(const Report& report) {
  const auto checks = report.checks();
  std::string out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  out += fmt::format("<testsuites name=\"impel compare\" {} time=\"{:.3f}\">\n", totals(checks),
                     report.comparison.elapsed_seconds);
  for (const auto sides : report.workloads()) {
    auto suite = checks;
    std::erase_if(suite, [&](const Check& check) { return check.row->workload != sides.front().workload; });
    out += fmt::format("  <testsuite name=\"{}\" {}>\n", markup_text(sides.front().workload), totals(suite));
    for (const auto& check : suite) out += test_case(check);
    out += "  </testsuite>\n";
  }
  return out + "</testsuites>\n";
}

}  // namespace impel

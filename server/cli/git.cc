#include "server/cli/git.h"

#include <filesystem>
#include <iterator>
#include <sstream>

#include "workloads/process/child.h"

namespace impel {
namespace {

bool is_in_a_checkout() {
  std::error_code error;
  for (auto folder = std::filesystem::current_path(error);; folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", error)) return true;
    if (!folder.has_relative_path()) return false;
  }
}

}  // namespace

void read_commit(Origin& origin) {
  const char* script = R"sh(exec 2>&1
      command -v git >/dev/null || { echo "git is not installed"; exit 1; }
      found=$(git log -1 --no-show-signature --format='%H %ct' --end-of-options "$1^{commit}" --) || exit
      [ "$(git rev-parse --is-shallow-repository)" = true ] || depth=$(git rev-list --count "${found% *}")
      echo "$found $depth")sh";
  const auto [status, said] = output_of({{"/bin/sh", "-c", script, "sh", origin.commit.value_or("HEAD")}});
  if (status != 0) {
    if (is_in_a_checkout() && !origin.commit_date) origin.commit_error = said.substr(0, said.find('\n'));
    return;
  }
  // Any warnings come before the last line.
  std::istringstream answer{said.substr(said.rfind('\n', said.size() - 2) + 1)};
  std::time_t seconds = 0;
  answer >> origin.commit.emplace() >> seconds;
  if (!origin.commit_date) origin.commit_date = timestamp(std::chrono::system_clock::from_time_t(seconds));
  if (std::uint64_t depth = 0; answer >> depth) origin.commit_depth = depth;
}

std::vector<std::string> history_of(std::span<const std::string> commits, const std::string& folder) {
  constexpr std::size_t kFullHash = 40;
  Launch git{{"/bin/sh", "-c",
              R"(exec 2>/dev/null git -C "$0" rev-list --ignore-missing --date-order --reverse "$@" --)",
              folder}};
  for (const std::string& commit : commits) {
    if (commit.size() >= kFullHash && commit.find_first_not_of("0123456789abcdef") == commit.npos)
      git.command.push_back(commit);
  }
  std::istringstream hashes{output_of(git).second};
  return {std::istream_iterator<std::string>{hashes}, {}};
}

}  // namespace impel

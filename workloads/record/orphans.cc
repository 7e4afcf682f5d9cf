#include "workloads/record/orphans.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "workloads/input/spelling.h"

namespace impel {
namespace {

bool has_children() {
  siginfo_t info{};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// This process's children, with their names.
std::map<pid_t, std::string> children() {
  std::map<pid_t, std::string> found;
  if (!has_children()) return found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc", absent}) {
    // "PID (NAME) STATE PARENT ...", where the name may hold any character but NUL.
    std::string stat;
    std::getline(std::ifstream{entry.path() / "stat"}, stat, '\0');
    const auto open = stat.find('(');
    const auto close = stat.rfind(')');
    if (close == std::string::npos) continue;
    char state = 0;
    pid_t parent = 0;
    std::istringstream{stat.substr(close + 1)} >> state >> parent;
    if (parent == getpid()) found[std::stoi(stat)] = stat.substr(open + 1, close - open - 1);
  }
  return found;
}

}  // namespace

Orphans::Orphans() : inherited_{children()} { prctl(PR_SET_CHILD_SUBREAPER, 1); }

Orphans::~Orphans() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

void Orphans::reap(pid_t program) const {
  for (;;) {
    siginfo_t ended{};
    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == 0 || ended.si_pid == program) return;
    waitpid(ended.si_pid, nullptr, 0);
  }
}

std::vector<std::string> Orphans::wait(std::chrono::milliseconds patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;;) {
    reap(0);
    std::vector<std::string> running;
    for (const auto& [pid, name] : children()) {
      if (!inherited_.contains(pid)) running.push_back(fmt::format("{} (process {})", in_quotes(name), pid));
    }
    if (running.empty() || std::chrono::steady_clock::now() >= deadline) return running;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
}

}  // namespace impel

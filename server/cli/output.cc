#include "server/cli/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <csignal>
#include <cstring>

#include "runtime/shared/policy_spelling.h"
#include "server/base/log.h"
#include "server/http/remote.h"
#include "workloads/base/descriptor.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/process/child.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;

bool output_was_lost = false;
bool printing_has_failed = false;

// Where a write to `path` would land. Unlike canonical(), it follows a link to a file that is not there yet.
fs::path destination(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMostLinks && !fs::exists(path, error) && fs::is_symlink(path, error);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : resolved;
}

// Whether both are one existing file, under any names. A terminal or /dev/null has no contents to lose.
bool same_file(const std::string& output, const fs::path& other) {
  struct stat first{}, second{};
  return (output == "-" ? fstat(STDOUT_FILENO, &first) : stat(output.c_str(), &first)) == 0 &&
         stat(other.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

// If `output` names one of our open descriptors, as /dev/stdout and /dev/fd/3 do, returns it. Opening the
// name again would lose the position and the append mode that the shell set, and would fail for a socket.
std::optional<int> descriptor_named(const std::string& output) {
  if (output == "-") return STDOUT_FILENO;
  std::error_code error;
  fs::path path = output;
  for (int links = 0; links < kMostLinks && !error; ++links) {
    const std::string name = path.filename();
    if (!name.empty() && name.find_first_not_of("0123456789") == name.npos &&
        fs::equivalent(path.parent_path(), "/proc/self/fd", error))
      return std::atoi(name.c_str());
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  // Replacing the file that a stream is redirected to would cut the stream off.
  if (same_file(output, "/proc/self/fd/1")) return STDOUT_FILENO;
  if (same_file(output, "/proc/self/fd/2")) return STDERR_FILENO;
  return std::nullopt;
}

std::string shown(const std::string& output) { return output == "-" ? "to standard output" : output; }

// Why the file at `path` may not be replaced by one of `own_kind`, if there is a reason.
std::optional<std::string_view> reason_to_keep(const std::string& path, FileKind own_kind) {
  std::error_code error;
  if (fs::is_regular_file(path, error) && !fs::is_empty(path, error) && access(path.c_str(), R_OK) != 0)
    return "cannot be read to see what it holds";
  constexpr const char* kReasons[] = {"", "is a trace", "is a scenario", "is a policy", "is a baseline"};
  const FileKind kind = kind_of_file(path);
  if (kind == FileKind::other || kind == own_kind) return std::nullopt;
  return kReasons[static_cast<int>(kind)];
}

fs::path free_name_beside(const std::string& path) {
  for (int number = 1;; ++number) {
    const std::string name = fmt::format("{}.{}", path, number);
    if (!fs::exists(fs::symlink_status(name))) return name;
  }
}

InputError refusal_of_input(const std::string& output, std::string_view role) {
  return InputError{fmt::format("{} is the {}, and an output would overwrite it",
                                output == "-" ? "standard output" : output, role)};
}

void check_output(const std::string& path, FileKind own_kind) {
  const auto refusal = [&](std::string_view why) {
    return InputError{fmt::format("cannot write {}: {}", shown(path), why)};
  };
  if (const auto descriptor = descriptor_named(path)) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) throw refusal("it is not open for writing");
    return;
  }
  std::error_code error;
  if (fs::is_directory(path, error) || path.ends_with('/')) throw refusal("it is a folder");
  const bool is_there = fs::exists(path, error) || error;
  const fs::path needed = is_there ? fs::path{path} : destination(path).parent_path() / "";
  if (access(needed.c_str(), is_there ? W_OK : W_OK | X_OK) != 0) throw refusal(std::strerror(errno));

  if (const auto reason = reason_to_keep(path, own_kind)) {
    throw InputError{fmt::format(
        "{} {}, and an output would overwrite it; name another file, or remove it first", path, *reason)};
  }
}

bool same_output(const std::string& first, const std::string& second) {
  if (const auto descriptor = descriptor_named(first); descriptor && descriptor == descriptor_named(second))
    return true;
  if (destination(first) == "/dev/null") return false;
  if (second == "-") return same_file(second, first);
  return same_file(first, second) || (first != "-" && destination(first) == destination(second));
}

void report_loss(const std::string& what, const std::string& why) {
  output_was_lost = true;
  say(fmt::format("impel: cannot write {}: {}\n", what, why));
}

}  // namespace

Outputs::Outputs(std::initializer_list<OutputFile> outputs, std::span<const std::string> policies) {
  for (const auto& [path, kind] : outputs) {
    if (!path) continue;
    for (const std::string& choice : policies) {
      if (const auto policy = shared::split_policy(choice); policy.is_file && same_file(*path, policy.name))
        throw refusal_of_input(*path, "policy");
    }
    check_output(*path, kind);
    for (const auto& [earlier, its_kind] : kinds_) {
      if (same_output(earlier, *path))
        throw InputError(fmt::format("two outputs would both go to \"{}\"", *path));
    }
    kinds_.emplace(*path, kind);
  }
}

void Outputs::protect(const std::optional<fs::path>& input, std::string_view role,
                      const std::optional<std::string>& except) const {
  for (const auto& [path, kind] : kinds_) {
    if (input && path != except && same_file(path, *input)) throw refusal_of_input(path, role);
  }
}

void Outputs::protect_workload(const std::string& name_or_path) const {
  if (names_a_file(name_or_path)) protect(name_or_path, "workload");
}

void Outputs::protect_command(std::span<const std::string> words) const {
  if (words.empty()) return;
  protect(find_program(words.front()), "program");
  const auto protect_file = [this](const std::string& name, std::string_view role) {
    if (std::error_code error; fs::is_regular_file(name, error) && !name.starts_with("/dev/std"))
      protect(name, role);
  };
  for (const std::string& word : words) {
    // A file name may be only part of an argument, as in --input=FILE, -iFILE or a script for sh -c.
    std::vector<std::string> names;
    boost::split(names, word, boost::is_any_of(" \t\n=,;|&<>()'\"@"));
    names.push_back(word);
    if (word.starts_with('-') && word.size() > 2) names.push_back(word.substr(2));
    for (const std::string& name : names) protect_file(name, "program or one of its arguments");
  }
  protect_file("/proc/self/fd/0", "program's input");
}

bool Outputs::uses_standard_output() const {
  return std::ranges::any_of(kinds_, [](const auto& output) {
    return descriptor_named(output.first) == STDOUT_FILENO || same_file(output.first, "/proc/self/fd/1");
  });
}

void Outputs::print(std::string_view text) const try {
  write_all(uses_standard_output() ? STDERR_FILENO : STDOUT_FILENO, text);
} catch (const std::system_error& error) {
  if (!std::exchange(printing_has_failed, true)) report_loss(shown("-"), error.code().message());
}

bool Outputs::write(const std::string& path, std::string_view document, Signals signals) const try {
  if (const auto descriptor = descriptor_named(path)) {
    write_to_stream(*descriptor, document, signals);
  } else if (const auto reason = reason_to_keep(path, kinds_.at(path))) {
    const fs::path beside = free_name_beside(path);
    replace_file(beside, document);
    report_loss(path, fmt::format("by now it {}, so the output is in {}", *reason, beside.native()));
    return false;
  } else if (fs::status(path).type() == fs::file_type::not_found || fs::is_regular_file(path)) {
    replace_file(destination(path), document);
  } else {
    write_to_stream(path, document, signals);  // a pipe or a device
  }
  return true;
} catch (const std::system_error& error) {
  report_loss(shown(path), error.code().message());
  return false;
}

void start_output() {
  reserve_standard_streams();
  // These get a handler and not SIG_IGN, because a user's program would inherit an ignored signal.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// The help and a few tables are printed through the C library.
bool finish_output() {
  errno = EIO;
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) report_loss(shown("-"), std::strerror(errno));
  return !output_was_lost;
}

}  // namespace impel

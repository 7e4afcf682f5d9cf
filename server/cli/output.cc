#include "server/cli/output.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include "workloads/base/files.h"
#include "server/http/remote.h"
#include "workloads/base/input_error.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

// Where a write to `path` would land. Unlike canonical(), it follows a link to a file that is not there yet.
fs::path destination(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && !fs::exists(path, error) && fs::is_symlink(path, error);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : resolved;
}

void check_writable(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error))
    throw InputError(fmt::format("cannot write {}: it is a folder", path.string()));
  const fs::path needed = fs::exists(path, error) || error ? path : destination(path).parent_path();
  if (access(needed.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  }
}

// Whether both are one existing file, under any names. A terminal or /dev/null has no contents to lose.
bool same_file(const std::string& output, const fs::path& other) {
  struct stat first{}, second{};
  return (output == "-" ? fstat(STDOUT_FILENO, &first) : stat(output.c_str(), &first)) == 0 &&
         stat(other.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

bool same_output(const std::string& first, const std::string& second) {
  if (second == "-") return first == "-" || same_file(second, first);
  return same_file(first, second) || (first != "-" && destination(first) == destination(second));
}

}  // namespace

Outputs::Outputs(std::initializer_list<std::optional<std::string>> paths) {
  for (const auto& path : paths) {
    if (!path) continue;
    if (*path == "-") {
      console_ = stderr;
    } else {
      check_writable(*path);
    }
    for (const std::string& earlier : paths_) {
      if (same_output(earlier, *path))
        throw InputError(fmt::format("two outputs would both go to \"{}\"", *path));
    }
    paths_.push_back(*path);
  }
}

void Outputs::protect(const std::optional<fs::path>& input, std::string_view role,
                      const std::optional<std::string>& except) const {
  for (const std::string& path : paths_) {
    if (input && path != except && same_file(path, *input)) {
      throw InputError(fmt::format("{} is the {}, and an output would overwrite it", path, role));
    }
  }
}

void Outputs::protect_workload(const std::string& name_or_path) const {
  if (names_a_file(name_or_path)) protect(name_or_path, "workload");
}

bool Outputs::uses_standard_output() const {
  return std::ranges::any_of(paths_, [](const std::string& path) { return same_output(path, "-"); });
}

void Outputs::write(const std::string& path, std::string_view document) const {
  try {
    if (path == "-") {
      write_all(STDOUT_FILENO, document);
    } else if (fs::status(path).type() == fs::file_type::not_found || fs::is_regular_file(path)) {
      replace_file(destination(path), document);
    } else {
      write_all(OpenFile{path, O_WRONLY}.descriptor(), document);  // a pipe or a device
    }
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot write {}: {}", path, error.code().message()));
  }
}

}  // namespace impel

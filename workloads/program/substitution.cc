#include "workloads/program/substitution.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <regex>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

constexpr char kGccName[] = "libobjc.so.4";
constexpr char kOwnName[] = "libimpel.so.0";
constexpr char kLibobjc2Name[] = "libobjc.so.4.6";
constexpr char kPlaceholder[] = "lib/impel/libobjc2-placeholder.so";

// The Objective-C runtimes that the dynamic linker would load for a program, each under the name that it is
// asked for by. None for a script.
std::map<std::string, fs::path> runtimes_loaded_by(const Launch& program) {
  const char* script = R"(exec 2>/dev/null; file=$(command -v -- "$1") && ldd -- "$file")";
  std::istringstream lines{
      output_of({{"/bin/sh", "-c", script, "sh", program.command.front()}, program.variables}).second};
  std::map<std::string, fs::path> runtimes;
  const std::regex runtime_line{R"(\s*(libobjc\.so\S*) => (.*) \(0x\w+\)\s*)"};
  std::smatch parts;
  for (std::string line; std::getline(lines, line);) {
    if (std::regex_match(line, parts, runtime_line)) runtimes[parts.str(1)] = parts.str(2);
  }
  return runtimes;
}

// Empty if there is none.
fs::path drop_in_beside(const fs::path& impel) {
  std::error_code absent;
  return fs::canonical(impel.parent_path() / "impel" / kGccName, absent);
}

}  // namespace

Substitution::Substitution()
    : folder_{installation_prefix() / "lib/impel"},
      library_{fs::canonical(RuntimeRegistry{}.default_runtime().library)},
      for_gcc_{drop_in_beside(library_)} {
  // The dynamic linker splits its lists at colons, semicolons and spaces, and expands a dollar sign.
  if (installation_prefix().native().find_first_of(":; $") == std::string::npos) return;
  link_in_own_folder(false);
  links_->keep_while_used();
}

Substitution::Substitution(const Runtime& runtime) {
  const std::string family = describe_runtime(runtime).family;
  if (family == "bare-jump")
    throw InputError{
        fmt::format("{} is not a runtime, so no program can run on it", in_quotes(runtime.name))};
  library_ = fs::canonical(runtime.library);
  if (family == "gcc") for_gcc_ = library_;
  if (family == "impel") {
    // If the path names Impel's drop-in for GCC's ABI, this finds the main library of the same build, so both
    // are used.
    if (const fs::path main = library_.parent_path().parent_path() / kOwnName;
        library_.filename().native().starts_with(kGccName) && fs::exists(main))
      library_ = fs::canonical(main);
    for_gcc_ = drop_in_beside(library_);
  }
  link_in_own_folder(family == "gcc");
}

void Substitution::link_in_own_folder(bool is_only_for_gcc) {
  folder_ = links_.emplace(TemporaryFolder::Use::libraries).path();
  if (!for_gcc_.empty()) fs::create_symlink(for_gcc_, folder_ / kGccName);
  if (is_only_for_gcc) return;
  for (const char* name : {kOwnName, kLibobjc2Name, "libobjc.so"})
    fs::create_symlink(library_, folder_ / name);
}

void Substitution::load_in(Launch& program) const {
  program.prepend_to_variable("LD_LIBRARY_PATH", folder_);
  for (const auto& [name, path] : runtimes_loaded_by(program)) {
    // An old-style rpath is searched before LD_LIBRARY_PATH. A preloaded library comes before both.
    const fs::path ours = folder_ / (name == kGccName || fs::exists(folder_ / name) ? name : kLibobjc2Name);
    if (path == ours || !fs::exists(ours)) continue;
    // The placeholder library has libobjc2's soname. Without it the real libobjc2 would still be loaded, and
    // would crash in its constructors.
    if (name != kGccName)
      program.prepend_to_variable("LD_PRELOAD", listable(installation_prefix() / kPlaceholder));
    program.prepend_to_variable("LD_PRELOAD", ours);
  }
}

fs::path Substitution::listable(const fs::path& library) const {
  if (!fs::exists(library)) throw std::runtime_error{library.native() + " is missing"};
  if (!links_) return library;
  fs::path link = folder_ / library.filename();
  if (!fs::exists(link)) fs::create_symlink(library, link);
  return link;
}

bool Substitution::is_among(const std::set<fs::path>& loaded) const {
  return loaded.contains(library_) || loaded.contains(for_gcc_);
}

std::vector<std::string> Substitution::others_among(const std::set<fs::path>& loaded) const {
  std::vector<std::string> others;
  for (const fs::path& library : loaded) {
    if (is_runtime_library(library) && library != library_ && library != for_gcc_) others.push_back(library);
  }
  return others;
}

std::string Substitution::why_not_loaded(const Launch& program) const {
  struct stat file{};
  stat(find_program(program.command.front()).value_or("").c_str(), &file);
  if (((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
      ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()))
    return "It is set-user-ID or set-group-ID, so the dynamic linker takes no other runtime for it";
  return fmt::format(
      "It must be, or start, an Objective-C program that is built for {}, is neither static nor set-user-ID, "
      "may read {}, and inherits the variables that start with LD_ and IMPEL_. If another program starts it, "
      "it must have no old-style rpath (DT_RPATH) that leads to another runtime",
      for_gcc_ == library_ ? "GCC's runtime"
      : for_gcc_.empty()   ? "libobjc2 or Impel"
                           : "GCC's runtime, libobjc2 or Impel",
      library_.parent_path().native());
}

void set_runtime_options(Launch& program, const Runtime& runtime, const RuntimeOptions& options) {
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (const std::string& value = options.*option.value; !value.empty())
      program.variables[option.variable] = runtime.as_loaded(option, value);
  }
}

LibraryLog::LibraryLog(Launch& program, const Substitution& substitution) {
  const fs::path path = folder_.path() / unguessable_name();
  log_.publish(path);
  program.variables[audit::kLogVariable] = path;
  program.prepend_to_variable("LD_AUDIT", substitution.listable(installation_prefix() / audit::kLibrary));
  // With an audit library, the dynamic linker sizes thread-local storage before it has seen the program's own
  // libraries, and leaves too little for one such as jemalloc.
  program.prepend_to_variable("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192");
}

std::set<fs::path> LibraryLog::read() const {
  std::set<fs::path> libraries;
  for (std::size_t place = 0; place < audit::Log::kRoom; ++place) {
    const auto& path = log_->paths[place];
    if (log_->hashes[place] != 0 && path[0] != '\0')
      libraries.emplace(std::string_view{path.data(), strnlen(path.data(), path.size())});
  }
  return libraries;
}

}  // namespace impel

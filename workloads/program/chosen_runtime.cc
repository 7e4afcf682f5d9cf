#include "workloads/program/chosen_runtime.h"

#include <fmt/core.h>

#include <fstream>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/program/audit/audit.h"
#include "workloads/program/environment.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

namespace fs = std::filesystem;

constexpr char kGccName[] = "libobjc.so.4";
constexpr const char* kNamesInClangsAbi[] = {"libimpel.so.0", "libobjc.so.4.6", "libobjc.so"};

}  // namespace

LibraryLog::LibraryLog() {
  const std::ofstream created{file_};
  fs::create_symlink(installation_prefix() / audit::kLibrary, folder_.path() / "audit.so");
}

void LibraryLog::collect_from(Launch& program) const {
  program.prepend_to_variable("LD_AUDIT", folder_.path() / "audit.so");
  program.variables[audit::kLogVariable] = file_;
  // With an audit library, the dynamic linker sizes thread-local storage before it has seen the program's own
  // libraries, and leaves too little for one such as jemalloc.
  program.prepend_to_variable("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=8192");
}

std::set<fs::path> LibraryLog::read() const {
  std::set<fs::path> libraries;
  std::ifstream log{file_};
  for (std::string path; std::getline(log, path, '\0');) libraries.insert(path);
  return libraries;
}

ChosenRuntime::ChosenRuntime(const Runtime& runtime) {
  const std::string family = describe_runtime(runtime).family;
  library_ = fs::canonical(runtime.library);
  if (family == "bare-jump")
    throw InputError{
        fmt::format("{} is not a runtime, so no program can run on it", in_quotes(runtime.name))};
  if (family == "gcc") {
    suitable_programs_ = "built for GCC's runtime";
    fs::create_symlink(library_, links_.path() / kGccName);
    return;
  }
  if (family == "impel") {
    // The drop-in is only a front for the library beside its folder.
    if (const fs::path behind = library_.parent_path().parent_path() / kNamesInClangsAbi[0];
        library_.filename().native().starts_with(kGccName) && fs::exists(behind))
      library_ = fs::canonical(behind);
    std::error_code absent;
    drop_in_ = fs::canonical(library_.parent_path() / "impel" / kGccName, absent);
    if (!absent) fs::create_symlink(drop_in_, links_.path() / kGccName);
  }
  suitable_programs_ =
      drop_in_.empty() ? "built for libobjc2 or Impel" : "built for GCC's runtime, libobjc2 or Impel";
  for (const char* name : kNamesInClangsAbi) fs::create_symlink(library_, links_.path() / name);
}

void ChosenRuntime::load_in(Launch& program) const {
  program.prepend_to_variable("LD_LIBRARY_PATH", links_.path());
  for (const auto& [name, path] : runtimes_loaded_by(program)) {
    // An old-style rpath is searched before LD_LIBRARY_PATH. A preloaded library comes before both.
    if (const fs::path link = links_.path() / name; path != link && fs::exists(link))
      program.prepend_to_variable("LD_PRELOAD", link);
  }
}

bool ChosenRuntime::is_among(const std::set<fs::path>& loaded) const {
  return loaded.contains(library_) || loaded.contains(drop_in_);
}

std::vector<std::string> ChosenRuntime::others_among(const std::set<fs::path>& loaded) const {
  std::vector<std::string> others;
  for (const fs::path& library : loaded) {
    const std::string name = library.filename();
    if ((name.starts_with("libobjc.so") || name.starts_with("libimpel.so")) && library != library_ &&
        library != drop_in_)
      others.push_back(library);
  }
  return others;
}

}  // namespace impel

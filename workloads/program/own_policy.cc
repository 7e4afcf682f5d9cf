#include "workloads/program/own_policy.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "runtime/shared/policy_spelling.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"
#include "workloads/base/temporary_folder.h"
#include "workloads/input/spelling.h"
#include "workloads/process/child.h"
#include "workloads/run/runtimes.h"
#include "workloads/run/supervisor.h"

namespace impel {
namespace {

// Where the compiler lists what it has read, as a rule of a makefile.
std::filesystem::path rule_beside(const std::filesystem::path& library) { return library.native() + ".d"; }

// The compiler's own messages go straight to standard error.
void compile_policy(const std::filesystem::path& source, const std::filesystem::path& library) {
  const std::optional<std::string> compiler = find_c_compiler();
  if (!compiler) throw InputError{"it needs a C compiler; install gcc and libc6-dev, or set CC"};
  // As in a makefile, CC may be several words.
  Child child{{.command = {"/bin/sh",
                           "-c",
                           R"(set -f; exec $CC "$@")",
                           "sh",
                           "-shared",
                           "-fPIC",
                           "-O2",
                           "-g",
                           "-Wall",
                           "-Werror=implicit-function-declaration",
                           "-Werror=return-type",
                           "-I" + (installation_prefix() / "include/impel").native(),
                           "-o",
                           library,
                           "-MMD",
                           "-MF",
                           rule_beside(library),
                           "-x",
                           "c",
                           source.is_absolute() ? source : "." / source.lexically_normal(),
                           "-lm"},
               .variables = {{"CC", *compiler}},
               .descriptors = {{STDOUT_FILENO, STDERR_FILENO}}}};
  if (child.wait() == 0) return;
  // The compiler writes temporary files too, so an unusable TMPDIR may be why it failed.
  const auto obstacle = obstacle_to_libraries_in(temporary_directory());
  throw InputError{fmt::format("it did not compile; the messages of {} are above{}", in_quotes(*compiler),
                               obstacle ? ". Also, " + *obstacle : "")};
}

// Puts the library where any child of the program can load it, even one that changes its user or outlives us.
void place_in_temporary_folder(OwnPolicy& policy, bool is_source) {
  const auto folder = std::make_shared<TemporaryFolder>(TemporaryFolder::Use::libraries);
  if (const auto obstacle = obstacle_to_libraries_in(folder->path().parent_path()))
    throw InputError{*obstacle};
  folder->keep_while_used();
  policy.library = folder->path() / "policy.so";
  policy.temporary_folder = folder;
  if (is_source) {
    compile_policy(policy.file, policy.library);
  } else {
    replace_file(policy.library, read_input(policy.file));
  }
  permissions(policy.library, std::filesystem::perms{0755});
}

}  // namespace

std::vector<std::string> files_compiled_into(const OwnPolicy& policy) {
  if (!policy.temporary_folder) return {};
  std::ifstream rule{rule_beside(policy.library)};
  std::vector<std::string> words(1);
  for (char letter = 0; rule.get(letter);) {
    const int next = rule.peek();
    if ((letter == '\\' && (next == ' ' || next == '#')) || (letter == '$' && next == '$')) {
      words.back() += static_cast<char>(rule.get());
    } else if (letter == ' ' || letter == '\n') {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  words.erase(words.begin());  // the target
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "\\"; });
  return words;
}

std::optional<std::string> find_c_compiler() {
  if (const char* chosen = std::getenv("CC"); chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* name : {"cc", "gcc", "clang", "clang-19"}) {
    if (find_program(name)) return name;
  }
  return std::nullopt;
}

OwnPolicy prepare_policy(const std::string& name, const std::filesystem::path& file) {
  OwnPolicy policy{.choice = {name}, .library = std::filesystem::absolute(file), .file = file};
  try {
    if (std::error_code error; !is_regular_file(file, error))
      throw InputError{error ? error.message() : "expected a C file or a shared library"};
    const bool is_source = folded(file.extension().native()) == ".c";
    // Only root's children can become other users.
    if (is_source || (geteuid() == 0 && !is_open_to_all(file, std::filesystem::perms::others_read)))
      place_in_temporary_folder(policy, is_source);
  } catch (const InputError& error) {
    throw InputError{fmt::format("policy {}: {}", in_quotes(file.native()), error.what())};
  }
  Runtime runtime = RuntimeRegistry{}.default_runtime();
  runtime.own_policies = {policy};
  policy.choice = describe_runtime(runtime, {.policy = name}).choices.at("policies").back();
  return policy;
}

std::vector<OwnPolicy> prepare_policies_in(std::span<const std::string> choices) {
  std::vector<OwnPolicy> policies;
  for (const std::string& choice : choices) {
    const auto [name, settings, is_file] = shared::split_policy(choice);
    // A name with "=" and no "/" is taken for a policy whose setting lacks its colon, and not for a file.
    const bool is_misspelt = name.find('=') != name.npos && name.find('/') == name.npos;
    const auto is_this = [&](const OwnPolicy& known) { return known.choice.name == name; };
    if (is_file && !is_misspelt && std::ranges::none_of(policies, is_this))
      policies.push_back(prepare_policy(std::string{name}, name));
  }
  return policies;
}

}  // namespace impel

#include "server/cli/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "workloads/base/files.h"
#include "workloads/input/spelling.h"
#include "workloads/input/units.h"
#include "workloads/program/own_policy.h"

namespace impel {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value && *value != '\0' ? std::optional<std::string>{value} : std::nullopt;
}

// Returns `text` without surrounding white space. Throws InputError unless it is fit for an HTTP header.
std::string checked_token(std::string text, const std::string& source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf", kSpaces = " \t\r\n";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of(kSpaces) + 1).erase(0, text.find_first_not_of(kSpaces));
  if (text.empty()) throw InputError(source + " holds no token");
  if (!std::ranges::all_of(text, [](unsigned char letter) { return std::isgraph(letter); })) {
    throw InputError(source + " must hold just the token: one word of printable ASCII");
  }
  return text;
}

}  // namespace

unsigned parse_small_whole(std::string_view text) {
  return std::min<std::uint64_t>(parse_whole(text), UINT_MAX);
}

void hide_token() {
  constexpr char kName[] = "IMPEL_TOKEN";
  char* value = std::getenv(kName);
  // After setenv(), the environment points to a copy, and /proc still shows the original.
  if (value != nullptr && setenv(kName, value, 1) == 0)
    std::memset(value - sizeof kName, 0, sizeof kName + std::strlen(value));
}

std::optional<std::string> find_token(const std::optional<std::string>& file) {
  try {
    if (file) return checked_token(read_whole_file(*file), *file);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot read the token file {}: {}", *file, error.code().message()));
  }
  const auto token = variable("IMPEL_TOKEN");
  return token ? std::optional{checked_token(*token, "IMPEL_TOKEN")} : std::nullopt;
}

Address listening_address(const std::string& text, bool has_token) {
  const std::optional<Address> address = Address::parse(text, kDefaultPort);
  if (!address || address->host.find_first_not_of("0123456789") == std::string::npos) {
    throw InputError("--listen takes an address such as 127.0.0.1:8477, not " + in_quotes(text));
  }
  if (!address->is_loopback() && !has_token) {
    throw InputError(
        fmt::format("listening on {} needs a token: give --token-file or set IMPEL_TOKEN", text));
  }
  return *address;
}

void add_runtime_flags(std::vector<Option>& flags, RuntimeOptions& values) {
  for (const RuntimeOption& option : kRuntimeOptions)
    flags.push_back({fmt::format("--{}", option.key), "NAME", option.help, &(values.*option.value)});
}

void add_choice_flags(std::vector<Option>& flags, std::span<std::vector<std::string>> choices,
                      const char* on_policies) {
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i) {
    const std::string key = kRuntimeOptions[i].key, plural = kRuntimeOptions[i].plural;
    flags.push_back({"--" + plural + (key == plural ? "" : ",--" + key), "A,B",
                     fmt::format("Each {} to compare{}", kRuntimeOptions[i].noun, i == 0 ? on_policies : ""),
                     &choices[i]});
  }
}

void add_set_flag(std::vector<Option>& flags, std::vector<std::string>& settings) {
  flags.push_back(
      {"--set", "KEY=VALUE", "Override a key of the scenario, as in attach.rate=5000; may be repeated",
       Reader{.assign = [&](const std::string& setting) { settings.push_back(setting); }, .repeats = true}});
}

RuntimeRegistry runtimes_with_policies(std::span<const std::string> choices, const Outputs& outputs) {
  RuntimeRegistry registry;
  for (const OwnPolicy& policy : prepare_policies_in(choices)) {
    outputs.protect(policy.file, "policy");
    for (const std::string& file : files_compiled_into(policy)) outputs.protect(file, "policy's header");
    registry.add(policy);
  }
  return registry;
}

std::vector<Runtime> named_runtimes(std::span<const std::string> names, std::span<const std::string> policies,
                                    const Outputs& outputs) {
  const RuntimeRegistry registry = runtimes_with_policies(policies, outputs);
  std::vector<Runtime> runtimes;
  for (const std::string& name : names) runtimes.push_back(registry.resolve(name));
  if (names.empty()) runtimes.push_back(registry.default_runtime());
  for (const Runtime& runtime : runtimes) outputs.protect(runtime.library, "runtime");
  return runtimes;
}

void LimitOptions::add_to(std::vector<Option>& options) {
  const auto add = [&](const char* flag, const char* value_name, const char* help, auto& limit, auto parse,
                       const auto& usual) {
    const auto assign = [this, &limit, parse](const std::string& text) {
      limit = parse(text);
      any_given = true;
    };
    options.push_back({flag, value_name, fmt::format("{} (default {})", help, usual), Reader{assign}});
  };
  const auto parse_threads = [](std::string_view text) {
    return std::min<std::uint64_t>(parse_positive(text), UINT_MAX);
  };
  add("--max-classes", "N", "Most classes in a run", limits.classes, parse_positive, limits.classes);
  add("--max-threads", "N", "Most threads in a run, of all roles", limits.threads, parse_threads,
      limits.threads);
  add("--max-duration", "TIME", "Longest run", limits.duration, parse_positive_duration,
      format_duration(limits.duration));
  add("--max-worker-memory", "SIZE", "A worker that holds more is ended", limits.worker_memory_bytes,
      parse_bytes, format_bytes(limits.worker_memory_bytes));
  add("--hang-timeout", "TIME", "A worker that makes no progress for this long is ended", limits.hang_timeout,
      parse_positive_duration, format_duration(limits.hang_timeout));
}

void RemoteOptions::add_to(std::vector<Option>& options, const char* help, bool required) {
  options.push_back({"--server", "URL", help, &url_, required});
  options.push_back({"--token-file", "FILE", "Holds the server's token; or set IMPEL_TOKEN", &token_file_});
  options.push_back({"--cacert", "FILE", "Certificates to trust for https; or set SSL_CERT_FILE", &ca_file_});
}

std::optional<Remote> RemoteOptions::remote(const Outputs& outputs, const LimitOptions& limits) const {
  if (!url_ && (token_file_ || ca_file_))
    throw InputError("--token-file and --cacert are only for use with --server");
  if (!url_) return std::nullopt;
  if (limits.any_given) throw InputError("a server sets its own limits: give those flags to `impel serve`");
  std::optional<HttpClient> client = HttpClient::for_url(*url_);
  if (!client)
    throw InputError("--server takes an address such as http://127.0.0.1:8477, not " + in_quotes(*url_));
  for (const auto& file : {variable("SSL_CERT_FILE"), variable("CURL_CA_BUNDLE"), ca_file_}) {
    if (file) client->ca_file = file;
  }
  outputs.protect(token_file_, "token file");
  outputs.protect(client->ca_file, "file of certificates");

  // The URL may be the link to the live page, with the token in it.
  constexpr std::string_view kKey = "token=";
  std::optional<std::string> token = find_token(token_file_);
  if (const std::size_t place = client->fragment.find(kKey); place != std::string::npos) {
    token = checked_token(client->fragment.substr(place + kKey.size()), "the link");
  }
  return Remote{std::move(*client), std::move(token)};
}

}  // namespace impel

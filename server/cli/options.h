// The flags that several commands share.
#pragma once

#include "server/cli/commands.h"
#include "server/cli/output.h"
#include "server/http/message.h"
#include "server/http/remote.h"
#include "workloads/run/runtimes.h"

namespace impel {

// Parses a number of threads or blocks. One too large for the type is clamped to a value that a later check
// refuses.
[[nodiscard]] unsigned parse_small_whole(std::string_view text);

// Takes IMPEL_TOKEN out of /proc/PID/environ, where a user's program could read it. Call it once, first.
void hide_token();
// The bearer token in `file`, or else in IMPEL_TOKEN, if there is one. Throws InputError.
[[nodiscard]] std::optional<std::string> find_token(const std::optional<std::string>& file);

// The value of --listen. Throws InputError, also for any address but loopback if there is no token.
[[nodiscard]] Address listening_address(const std::string& text, bool has_token);

// Adds --policy and the other runtime options, for a command that takes one value of each.
void add_runtime_flags(std::vector<Option>& flags, RuntimeOptions& values);

// Adds --policies and the other lists of runtime options, for a command that makes one side per value.
// `on_policies` is appended to the help of --policies.
void add_choice_flags(std::vector<Option>& flags, std::span<std::vector<std::string>> choices,
                      const char* on_policies);

void add_set_flag(std::vector<Option>& flags, std::vector<std::string>& settings);

// The runtimes of this machine, with the policies that `choices` name by a file. Throws InputError, also if
// an output would overwrite one.
[[nodiscard]] RuntimeRegistry runtimes_with_policies(std::span<const std::string> choices,
                                                     const Outputs& outputs);

// The runtimes named by --runtimes, or else the default runtime. Each is given the same policies.
[[nodiscard]] std::vector<Runtime> named_runtimes(std::span<const std::string> names,
                                                  std::span<const std::string> policies,
                                                  const Outputs& outputs);

// The flags that bound a run.
struct LimitOptions {
  Limits limits;
  bool any_given = false;

  void add_to(std::vector<Option>& options);
};

// The flags that send a command's work to a server.
class RemoteOptions {
 public:
  void add_to(std::vector<Option>& options, const char* help, bool required = false);

  // Empty if no server was named. Throws InputError, also if the command's other flags conflict with these.
  [[nodiscard]] std::optional<Remote> remote(const Outputs& outputs = Outputs{},
                                             const LimitOptions& limits = {}) const;

 private:
  std::optional<std::string> url_, token_file_, ca_file_;
};

}  // namespace impel

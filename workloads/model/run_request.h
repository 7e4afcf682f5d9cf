// What one run is asked to do: a workload, on a runtime, within limits.
#pragma once

#include <boost/describe/enum.hpp>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workloads/input/duration.h"
#include "workloads/model/runtime_options.h"
#include "workloads/model/turns.h"

namespace impel {

// A scenario or a trace, read and checked. Cheap to copy.
struct Workload {
  enum class Kind { scenario, trace };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, scenario, trace)

  Kind kind = Kind::scenario;
  std::string name;     // may be the user's text
  std::string summary;  // one line; may be empty
  // Changes when the work does, and not with the name, comments, layout or line ends.
  std::string digest;
  std::uint64_t classes = 0;                    // of one generation
  std::optional<std::uint64_t> recorded_sends;  // of a trace
  // A trace's bytes, or a scenario as JSON with every default filled in.
  std::shared_ptr<const std::string> content;
  std::shared_ptr<const std::string> written;  // a scenario as JSON, with only the keys that were given
};
BOOST_DESCRIBE_STRUCT(Workload, (), (kind, name, digest))

struct Choice {
  std::string name;
  std::string summary;
  std::vector<std::string> parameters;
};
BOOST_DESCRIBE_STRUCT(Choice, (), (name, summary, parameters))

// A user's policy, ready to be loaded.
struct OwnPolicy {
  Choice choice;  // its name is the path as typed, or what a server's operator has called it
  std::filesystem::path library;
  std::filesystem::path file;                    // that the user gave
  std::shared_ptr<const void> temporary_folder;  // keeps `library`, if that was made from `file`
};
BOOST_DESCRIBE_STRUCT(OwnPolicy, (), (choice, library))

struct Runtime {
  std::string name;  // in results and labels; for a library given by path, the path as typed
  std::filesystem::path library;
  std::string summary;
  std::vector<OwnPolicy> own_policies;  // a request can have it load these, and no other file

  // Null if the policy, which may have settings, is not one of those.
  [[nodiscard]] const OwnPolicy* own_policy_in(std::string_view policy) const;
  // An option's value as the library itself must be given it.
  [[nodiscard]] std::string as_loaded(const RuntimeOption& option, const std::string& value) const;
};
BOOST_DESCRIBE_STRUCT(Runtime, (), (name, library, own_policies))

// What a worker found when it loaded a runtime.
struct RuntimeDescription {
  std::string family;  // "impel", "libobjc2", "gcc", "objfw" or "bare-jump"
  std::string version;
  RuntimeOptions in_force;
  // By the option's plural, the default first. Empty for a peer, which has no cache statistics either.
  std::map<std::string, std::vector<Choice>> choices;
};
BOOST_DESCRIBE_STRUCT(RuntimeDescription, (), (family, version, in_force, choices))

struct Limits {
  std::uint64_t classes = 200'000;
  unsigned threads = 512;  // of all roles together
  Duration duration = std::chrono::hours{24};
  std::uint64_t worker_memory_bytes = std::uint64_t{4} << 30;  // resident; a worker above it is ended
  // A worker hangs when one of its threads has had work to do, and has finished none of it, for this long.
  Duration hang_timeout = std::chrono::seconds{10};
};
BOOST_DESCRIBE_STRUCT(Limits, (), (hang_timeout))

// What is left empty comes from the workload or the runtime.
struct RunRequest {
  Workload workload;
  Runtime runtime;
  RuntimeOptions options;
  std::optional<unsigned> threads;   // the senders; other roles keep their counts
  std::optional<Duration> duration;  // not counting the warm-up
  // Instead of a duration: a trace this many times on each thread, from cold.
  std::optional<std::uint64_t> passes;
  std::optional<std::uint64_t> seed;
  // One thread, a fixed length and no timings. A trace makes one pass unless told otherwise.
  bool counts_only = false;
  Limits limits;
  std::optional<TurnSettings> turns;  // the worker then works only when it is given a turn
};
// The members listed here and in the lists above are the ones that are sent to a worker.
BOOST_DESCRIBE_STRUCT(RunRequest, (),
                      (workload, runtime, options, threads, duration, passes, seed, counts_only, limits,
                       turns))

}  // namespace impel

// What a program sent, who sent it, and what objects it made. docs/profiling.md describes its JSON.
#pragma once

#include <boost/describe.hpp>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workloads/measure/histogram.h"
#include "workloads/model/origin.h"

namespace impel {

struct Trace;

inline constexpr int kProfileFormat = 1;

// "-[Dog bark]" or "+[Dog alloc]"
[[nodiscard]] std::string method_name(std::string_view cls, bool is_class_method, std::string_view selector);

struct Caller {
  std::string name;  // a method's, a function's, or else a file's with an address in it
  std::uint64_t sends = 0;
};
BOOST_DESCRIBE_STRUCT(Caller, (), (name, sends))

// One selector, sent to one class. For a send to super, that is the superclass.
struct ProfiledMessage {
  std::string cls;
  std::string selector;
  bool class_method = false;
  std::uint64_t sends = 0;
  std::uint64_t forwarded = 0;
  std::uint64_t resolved = 0;
  std::optional<std::string> implementer;  // the class whose method answered it first
  std::vector<Caller> callers;             // busiest first

  [[nodiscard]] std::string name() const { return method_name(cls, class_method, selector); }
  // As a Caller would have it.
  [[nodiscard]] std::string method() const {
    return method_name(implementer.value_or(cls), class_method, selector);
  }
};
BOOST_DESCRIBE_STRUCT(ProfiledMessage, (),
                      (selector, class_method, sends, forwarded, resolved, implementer, callers))

// `messages` is an estimate, from the sends of +alloc and -dealloc.
BOOST_DEFINE_ENUM_CLASS(CountedFrom, runtime, messages)

struct ObjectCount {
  std::string cls;
  std::uint64_t created = 0;
  std::uint64_t alive = 0;
  CountedFrom counted_from = CountedFrom::runtime;
};
BOOST_DESCRIBE_STRUCT(ObjectCount, (), (created, alive, counted_from))

struct Profile {
  std::string program;                                // its file's name, or a trace's description
  std::optional<std::vector<std::string>> arguments;  // only if asked for, since they may hold a password
  bool of_trace = false;                              // then it has no callers, and no forwarded sends
  std::optional<double> elapsed_seconds;
  std::optional<int> exit_code, signal;
  std::optional<std::uint64_t> processes;
  std::uint64_t sends = 0;
  std::uint64_t sends_not_listed = 0;     // for lack of room; they are part of `sends`
  std::uint64_t events_not_counted = 0;   // likewise: forwardings, resolutions, creations and destructions
  std::vector<ProfiledMessage> messages;  // hottest first
  std::vector<ObjectCount> objects;       // most alive first
  Histogram lookup_latency;
  std::vector<std::string> gaps;  // each completes the words "could not count"
  Origin origin;

  // Puts the lists in their orders.
  void sort();
};
BOOST_DESCRIBE_STRUCT(Profile, (),
                      (program, arguments, of_trace, elapsed_seconds, exit_code, signal, processes, sends,
                       sends_not_listed, events_not_counted, messages, objects, lookup_latency, gaps, origin))

// The key of `cls` is "class". Reading throws InputError for a format newer than kProfileFormat.
void to_json(nlohmann::json& json, const ProfiledMessage& message);
void from_json(const nlohmann::json& json, ProfiledMessage& message);
void to_json(nlohmann::json& json, const ObjectCount& count);
void from_json(const nlohmann::json& json, ObjectCount& count);
void to_json(nlohmann::json& json, const Profile& profile);
void from_json(const nlohmann::json& json, Profile& profile);

[[nodiscard]] Profile profile_of(const Trace& trace);

// Each class's superclass, by name. A root class has no entry.
using Superclasses = std::map<std::string, std::string>;

// Adds estimates for the classes under each root class of which no object has been counted.
void count_objects_from_messages(Profile& profile, const Superclasses& superclasses);

}  // namespace impel

#include "workloads/profile/profile.h"

#include <fmt/core.h>

#include "workloads/input/json.h"
#include "workloads/trace/trace.h"

namespace impel {
namespace {

void write_with_class(Json& json, const auto& value) {
  json = {{"class", value.cls}};
  write_members(json, value);
}

void read_with_class(const Json& json, auto& value) {
  value.cls = value_at<std::string>(json, "class");
  read_members(json, value);
}

}  // namespace

std::string method_name(std::string_view cls, bool is_class_method, std::string_view selector) {
  return fmt::format("{}[{} {}]", is_class_method ? '+' : '-', cls, selector);
}

// Ties go by name, so that equal runs give equal files.
void Profile::sort() {
  for (ProfiledMessage& message : messages) {
    std::ranges::sort(message.callers, [](const Caller& one, const Caller& other) {
      return std::tie(other.sends, one.name) < std::tie(one.sends, other.name);
    });
  }
  std::ranges::sort(messages, [](const ProfiledMessage& one, const ProfiledMessage& other) {
    return std::tie(other.sends, one.cls, one.selector, one.class_method) <
           std::tie(one.sends, other.cls, other.selector, other.class_method);
  });
  std::ranges::sort(objects, [](const ObjectCount& one, const ObjectCount& other) {
    return std::tie(other.alive, other.created, one.cls) < std::tie(one.alive, one.created, other.cls);
  });
}

void to_json(Json& json, const ProfiledMessage& message) { write_with_class(json, message); }
void from_json(const Json& json, ProfiledMessage& message) { read_with_class(json, message); }
void to_json(Json& json, const ObjectCount& count) { write_with_class(json, count); }
void from_json(const Json& json, ObjectCount& count) { read_with_class(json, count); }

void to_json(Json& json, const Profile& profile) {
  json = {{"kind", "profile"}, {"format", kProfileFormat}};
  write_members(json, profile);
}

void from_json(const Json& json, Profile& profile) {
  check_format(json, "profile", kProfileFormat);
  read_members(json, profile);
}

Profile profile_of(const Trace& trace) {
  Profile profile{.program = trace.description.empty() ? "the program" : trace.description,
                  .of_trace = true,
                  .sends = trace.sends.size()};
  for (const Trace::Message& message : trace.messages) {
    profile.messages.push_back({.cls = trace.classes[message.receiver].name,
                                .selector = trace.selectors[message.selector],
                                .class_method = message.class_side,
                                .implementer = trace.classes[trace.methods[message.method].owner].name});
  }
  for (const std::uint32_t message : trace.sends) ++profile.messages[message].sends;
  Superclasses superclasses;
  for (const Trace::Class& cls : trace.classes) {
    if (cls.superclass != Trace::kNoClass) superclasses[cls.name] = trace.classes[cls.superclass].name;
  }
  count_objects_from_messages(profile, superclasses);
  profile.sort();
  return profile;
}

}  // namespace impel

// The JSON form of Impel's own plain data. A struct or an enum that is listed with Boost.Describe needs no
// code of its own: its members' names are its keys. What users write is read with fields.h, which is strict.
#pragma once

#include <boost/describe.hpp>
#include <boost/mp11.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "workloads/input/duration.h"

namespace impel {

using Json = nlohmann::json;

// Names come from files and command lines, so they may not be UTF-8.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Call it while handling an error from reading the value of `key`. It throws an error of the same type,
// Json::exception or InputError, that also names the key.
[[noreturn]] void blame_key(std::string_view key);

// The error's message. A Json::exception is reworded, for example as: the key "rows.misses" is missing.
[[nodiscard]] std::string describe_damage(const std::exception& error);

// Reads a key that must be there, with errors that name it.
template <typename T>
T value_at(const Json& json, std::string_view key) {
  const Json& value = json.at(key);
  try {
    return value.get<T>();
  } catch (...) {
    blame_key(key);
  }
}

template <typename T>
concept Described = boost::describe::has_describe_members<std::remove_const_t<T>>::value;
// A member of such a type has no key. Its keys stand among those of the struct that holds it.
template <typename T>
concept HasInlineKeys = T::kInlineKeys;
template <typename T>
concept OptionalInlineKeys = T::value_type::kInlineKeys;

template <Described T>
void for_each_member(T& value, auto visit) {
  using Members =
      boost::describe::describe_members<std::remove_const_t<T>,
                                        boost::describe::mod_public | boost::describe::mod_inherited>;
  boost::mp11::mp_for_each<Members>([&](auto member) { visit(member.name, value.*member.pointer); });
}

// An object with all of T's keys set to null, for a struct that was not measured.
template <Described T>
Json null_keys() {
  Json json = T{};
  for (Json& value : json) value = nullptr;
  return json;
}

void write_members(Json& json, const Described auto& value) {
  for_each_member(value, [&]<typename Member>(const char* key, const Member& member) {
    if constexpr (HasInlineKeys<Member>) {
      write_members(json, member);
    } else if constexpr (OptionalInlineKeys<Member>) {
      json.update(member ? Json(*member) : null_keys<typename Member::value_type>());
    } else {
      json[key] = member;
    }
  });
}

// A null leaves a member as it is. The key of an optional, a container or a flag may be missing, so a format
// can gain such members and still open its older documents.
void read_members(const Json& json, Described auto& value) {
  for_each_member(value, [&]<typename Member>(const char* key, Member& member) {
    if constexpr (HasInlineKeys<Member>) {
      read_members(json, member);
    } else if constexpr (OptionalInlineKeys<Member>) {
      const Json keys = typename Member::value_type{};
      if (!json.at(keys.begin().key()).is_null()) read_members(json, member.emplace());
    } else {
      constexpr bool kMayBeMissing = requires { typename Member::value_type; } || std::same_as<Member, bool>;
      if (kMayBeMissing && json.is_object() && !json.contains(key)) return;
      const Json& given = json.at(key);
      try {
        if (!given.is_null()) given.get_to(member);
      } catch (...) {
        blame_key(key);
      }
    }
  });
}

void to_json(Json& json, const Described auto& value) { write_members(json, value); }
void from_json(const Json& json, Described auto& value) { read_members(json, value); }

// Throws InputError if the document's `format` is above `newest`.
void check_format(const Json& document, std::string_view kind, int newest);

}  // namespace impel

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json{}; }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional{from.get<T>()};
  }
};

template <typename Enum>
  requires boost::describe::has_describe_enumerators<Enum>::value
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& to, Enum value) { to = boost::describe::enum_to_string(value, ""); }
  static void from_json(const json& from, Enum& value) {
    if (!boost::describe::enum_from_string(from.get<std::string>().c_str(), value))
      throw json::other_error::create(501, "unknown name " + from.dump(), &from);
  }
};

template <>
struct nlohmann::adl_serializer<impel::Duration> {
  static void to_json(json& to, impel::Duration value) { to = impel::format_duration(value); }
  static void from_json(const json& from, impel::Duration& value) {
    value = impel::parse_duration(from.get<std::string>());
  }
};

// As bytes, since a JSON string cannot hold a path that is not UTF-8.
template <>
struct nlohmann::adl_serializer<std::filesystem::path> {
  static void to_json(json& to, const std::filesystem::path& path) {
    to = std::vector<char>(path.native().begin(), path.native().end());
  }
  static void from_json(const json& from, std::filesystem::path& path) {
    const auto bytes = from.get<std::vector<char>>();
    path.assign(bytes.begin(), bytes.end());
  }
};

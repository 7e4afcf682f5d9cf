// The table "options" of a request, for a struct that has a list of `choices` for each of kRuntimeOptions.
#pragma once

#include "workloads/input/fields.h"
#include "workloads/model/runtime_options.h"

namespace impel {

void write_options(Json& json, const auto& options) {
  write_members(json, options);
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i)
    json[kRuntimeOptions[i].plural] = options.choices[i];
}

template <typename Options>
Options read_options(Fields& request, Fields::NumberParser parse_number = parse_fraction) {
  Options options;
  Fields::Names keys;
  for (const RuntimeOption& option : kRuntimeOptions) keys.emplace_back(option.plural);
  for_each_member(options, [&](const char* key, auto&) { keys.emplace_back(key); });
  Fields fields = request.table("options", keys);
  fields.parse_numbers_with(parse_number);
  for (std::size_t i = 0; i < kRuntimeOptions.size(); ++i)
    options.choices[i] = fields.get<Fields::Names>(keys[i]);
  for_each_member(options, [&](const char* key, auto& value) { value = fields.get(key, value); });
  return options;
}

}  // namespace impel

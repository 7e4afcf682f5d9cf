// What --set does to a scenario.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace impel {

// `setting` is KEY=VALUE, where KEY is as in "duration", "sends.spread" or "attach.rate". A role's name
// stands for each group of threads with that role. VALUE is written as in TOML, where text needs no quotes,
// and an empty one removes the key. `written` is the scenario as its author wrote it, so that the defaults
// follow the new value, and `name` is its name. Throws InputError, but leaves it to read_scenario() to refuse
// a key or a value.
void apply_setting(nlohmann::json& written, const std::string& name, const std::string& setting);

}  // namespace impel

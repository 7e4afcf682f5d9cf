#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/text.h"
#include "server/cli/options.h"
#include "server/service/catalog.h"

namespace impel {
namespace {

using nlohmann::json;

std::string section(const char* title, const json& entries, bool first_is_default) {
  if (entries.empty()) return {};
  TextTable table{"ll"};
  for (const json& entry : entries) {
    std::string text =
        entry.contains("error") ? "unavailable: " + entry.value("error", "") : entry.value("summary", "");
    const auto parameters = entry.value("parameters", std::vector<std::string>{});
    if (!parameters.empty()) text += fmt::format(" [{}]", fmt::join(parameters, ", "));
    if (first_is_default && &entry == &entries.front()) text += " (default)";
    table.add({entry.at("name"), text});
  }
  return fmt::format("{}\n{}\n", title, table.render("  "));
}

std::string describe(const json& catalog) {
  std::map<std::string, json> workloads;
  for (const json& workload : catalog.at("workloads")) workloads[workload.at("kind")].push_back(workload);
  const json& own = catalog.at("runtimes").at(0);
  std::string text = section("Scenarios", workloads["scenario"], false) +
                     section("Traces of real programs", workloads["trace"], false);
  for (const RuntimeOption& option : kRuntimeOptions) {
    if (option.heading) text += section(option.heading, own.at(option.plural), true);
  }
  text += section("Runtimes (--runtime)", catalog.at("runtimes"), true);
  text.pop_back();
  return text;
}

class ListCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"--json", "FILE", "Write the list there; - is standard output", &json_file_}};
    remote_.add_to(options, "List what this server offers");
    return options;
  }

  ExitCode run() override {
    const Outputs outputs{json_file_};
    const std::optional<Remote> remote = remote_.remote(outputs);
    const json catalog = remote ? remote->get("/v1/catalog") : Catalog{}.describe();
    if (json_file_) {
      outputs.write(*json_file_, json_text(catalog, 2) + "\n");
    } else {
      outputs.print(describe(catalog));
    }
    return ExitCode::kSuccess;
  }

 private:
  std::optional<std::string> json_file_;
  RemoteOptions remote_;
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace impel

#include <fmt/core.h>

#include <filesystem>

#include "server/cli/manual.h"
#include "server/cli/output.h"
#include "workloads/base/files.h"
#include "workloads/base/input_error.h"

namespace impel {
namespace {

class HelpCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"COMMAND", "", "The command to explain; without one, they are listed", &command_},
            {"--man", "DIR", "Write the man pages into this folder", &man_folder_},
            {"--bash", "", "Print the completions for bash", &bash_},
            {"--zsh", "", "Print the completions for zsh", &zsh_}};
  }

  ExitCode run() override {
    if (command_.has_value() + man_folder_.has_value() + bash_ + zsh_ > 1)
      throw InputError{"give only one of a command, --man, --bash and --zsh"};
    if (man_folder_) {
      write_man_pages();
    } else if (bash_ || zsh_) {
      Outputs{}.print(bash_ ? bash_completion(all_commands()) : zsh_completion(all_commands()));
    } else {
      std::vector words{"impel", "--help"};
      if (command_) words.insert(words.begin() + 1, command_->c_str());
      std::ignore = parse_command_line(all_commands(), static_cast<int>(words.size()), words.data());
    }
    return ExitCode::kSuccess;
  }

 private:
  void write_man_pages() const try {
    const std::filesystem::path folder = *man_folder_;
    create_directories(folder);
    replace_file(folder / "impel.1", man_page(all_commands()));
    for (const CommandEntry& command : all_commands())
      replace_file(folder / fmt::format("impel-{}.1", command.name), man_page(command));
  } catch (const std::system_error& error) {
    throw InputError{fmt::format("cannot write in {}: {}", *man_folder_, error.code().message())};
  }

  std::optional<std::string> command_, man_folder_;
  bool bash_ = false, zsh_ = false;
};

}  // namespace

std::unique_ptr<Command> make_help_command() { return std::make_unique<HelpCommand>(); }

}  // namespace impel

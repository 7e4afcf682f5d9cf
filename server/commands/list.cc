#include "server/commands/commands.h"

namespace impel {
namespace {

class ListCommand final : public Command {
 public:
  std::vector<Option> options() override { return {}; }

  ExitCode run() override { return ExitCode::kSuccess; }
};

}  // namespace

std::unique_ptr<Command> make_list_command() { return std::make_unique<ListCommand>(); }

}  // namespace impel

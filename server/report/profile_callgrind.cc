// A profile in Valgrind's Callgrind format. A method's own cost is the sends that it received, and those that
// it made. A profile has no stacks, so the cost of a call is only that call, and not what the method went on
// to send.
#include <fmt/format.h>

#include "server/report/profile_report.h"
#include "workloads/trace/builder.h"

namespace impel {

std::string as_callgrind(const Profile& profile, std::span<const Sender> senders) {
  // A name is given once, with a number that stands for it afterwards.
  std::map<std::string, std::size_t> numbers;
  const auto refer_to = [&](const std::string& name) {
    const auto [entry, is_new] = numbers.try_emplace(name, numbers.size() + 1);
    return fmt::format("({}){}", entry->second, is_new ? ' ' + clean_text(name) : "");
  };
  std::string out = fmt::format(
      "# callgrind format\nversion: 1\ncreator: impel\ncmd: {}\npositions: line\n"
      "event: Received : Sends received\nevent: Made : Sends made\nevents: Received Made\n\nfl=???\n",
      clean_text(profile.program));
  for (const ProfiledMessage& message : profile.messages)
    out += fmt::format("fn={}\n0 {} 0\n", refer_to(message.method()), message.sends);
  if (profile.sends_not_listed > 0)
    out += fmt::format("fn={}\n0 {} 0\n", refer_to("(not listed)"), profile.sends_not_listed);
  std::uint64_t made = 0;
  for (const Sender& sender : senders) {
    made += sender.sends;
    out += fmt::format("\nfn={}\n0 0 {}\n", refer_to(sender.name), sender.sends);
    for (const auto& [message, sends] : sender.parts)
      out += fmt::format("cfn={0}\ncalls={1} 0\n0 {1} 0\n", refer_to(message->method()), sends);
  }
  return out + fmt::format("\ntotals: {} {}\n", profile.sends, made);
}

}  // namespace impel

// What stands out in a profile. Each finding states counts, and leaves it to the reader whether they are a
// fault.
#include <fmt/format.h>

#include "server/report/outline.h"
#include "server/report/phrases.h"
#include "server/report/profile_report.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using Findings = std::vector<std::string>;

// A method that makes this many sends of one message for each call has a loop, which may be a search.
constexpr std::uint64_t kSendsOfALoop = 20;
// Survivors are worth a finding if there are very many, or if they are many and at least half of their class.
constexpr std::uint64_t kManyAlive = 100, kVeryManyAlive = 1000;

// Foundation calls its own methods through saved IMPs, so the sends that they received say little.
bool is_loop(const Sender& sender) {
  const auto is_of_foundation = [&](const char* prefix) { return sender.name.find(prefix) == 1; };
  if (is_of_foundation("[NS") || is_of_foundation("[GS")) return false;
  return sender.received > 1 && sender.parts[0].sends / sender.received >= kSendsOfALoop;
}

std::string on_sender(const Profile& profile, const Sender& sender) {
  const auto& [message, sends] = sender.parts[0];
  const std::string opening =
      fmt::format("{} makes {} of all sends", sender.name, share_of(profile, sender.sends));
  if (!is_loop(sender))
    return fmt::format("{}, including {} of {}.", opening, in_full(sends), message->name());
  return fmt::format(
      "{}. It was sent {}, and for each it sends {} about {} times: if that loop is a search, a "
      "dictionary would avoid it.",
      opening, how_often(sender.received), message->name(), in_full(sends / sender.received));
}

// The busiest sender, and the busiest loop if that is another and matters.
void add_hot_spots(const Profile& profile, std::span<const Sender> senders, Findings& findings) {
  if (profile.sends == 0 || profile.messages.empty()) return;
  const ProfiledMessage& hottest = profile.messages.front();
  findings.push_back(fmt::format("The hottest message is {}, with {} of all sends.", hottest.name(),
                                 share_of(profile, hottest.sends)));
  if (senders.empty()) return;
  findings.push_back(on_sender(profile, senders.front()));
  const auto loop = std::ranges::find_if(senders, is_loop);
  if (loop != senders.end() && loop != senders.begin() && loop->sends >= profile.sends / 20)
    findings.push_back(on_sender(profile, *loop));
}

void add_forwarding(const Profile& profile, Findings& findings) {
  // A trace shows only the messages by which a Foundation forwards.
  const auto forwarded_by = [&](const ProfiledMessage& message) {
    const bool is_step =
        message.selector == "forwardInvocation:" || message.selector == "forwardingTargetForSelector:";
    return !profile.of_trace ? message.forwarded : is_step ? message.sends : 0;
  };
  const auto most = std::ranges::max_element(profile.messages, {}, forwarded_by);
  if (most == profile.messages.end() || forwarded_by(*most) == 0) return;
  if (profile.of_trace) {
    return findings.push_back(fmt::format("{} forwards messages: it was sent {} {}.", most->cls,
                                          most->selector, how_often(most->sends)));
  }
  std::uint64_t all = 0;
  for (const ProfiledMessage& message : profile.messages) all += message.forwarded;
  findings.push_back(fmt::format(
      "{} forwarded, which costs far more than an ordinary send. {} {}{}.",
      counted(all, "send") + (all == 1 ? " was" : " were"),
      all == most->forwarded ? "The message is" : "The commonest, with " + in_full(most->forwarded) + ", is",
      most->name(), most->callers.empty() ? "" : ", from " + most->callers[0].name));
}

// Whoever asks the class for new objects most often, apart from the class's own +new and +alloc.
std::string maker_of(const Profile& profile, const std::string& cls) {
  const Caller* maker = nullptr;
  for (const ProfiledMessage& message : profile.messages) {
    const bool allocates = message.selector == "alloc" || message.selector == "new";
    if (message.cls != cls || !(message.class_method ? allocates : message.selector.starts_with("init")))
      continue;
    for (const Caller& caller : message.callers) {
      const bool is_relay = caller.name.ends_with(" new]") || caller.name.starts_with("objc_alloc");
      if (!is_relay && (!maker || caller.sends > maker->sends)) maker = &caller;
    }
  }
  return maker ? fmt::format(" They are created most often by {}.", maker->name) : "";
}

const char* meaning_of_survival(const Profile& profile) {
  if (profile.of_trace) return "at the end of the trace, which may have stopped before the program did";
  if (profile.signal) return "when the signal ended the program";
  return "at the end, which is a leak unless they were meant to last";
}

void add_survivors(const Profile& profile, Findings& findings) {
  constexpr std::size_t kMostNamed = 2;
  std::size_t named = 0;
  for (const ObjectCount& count : profile.objects) {
    const bool stands_out = count.alive >= (count.alive >= count.created / 2 ? kManyAlive : kVeryManyAlive);
    if (!stands_out || named++ >= kMostNamed) continue;
    findings.push_back(
        fmt::format("{} {} objects{} were still alive {}.{}",
                    count.alive == count.created
                        ? "All " + in_full(count.created)
                        : fmt::format("{} of the {}", in_full(count.alive), in_full(count.created)),
                    count.cls, count.counted_from == CountedFrom::messages ? " (counted from messages)" : "",
                    meaning_of_survival(profile), maker_of(profile, count.cls)));
  }
}

}  // namespace

std::vector<std::string> findings_of(const Profile& profile, std::span<const Sender> senders) {
  Findings findings;
  add_hot_spots(profile, senders, findings);
  add_forwarding(profile, findings);
  add_survivors(profile, findings);
  if (profile.sends_not_listed + profile.events_not_counted > 0) {
    findings.push_back(fmt::format(
        "The tables were full: {} are in the total but not listed, and {} other events were not counted.",
        counted(profile.sends_not_listed, "send"), in_full(profile.events_not_counted)));
  }
  for (const std::string& gap : profile.gaps) findings.push_back("Impel could not count " + gap + '.');
  for (std::string& finding : findings) finding = clean_text(finding);
  return findings;
}

}  // namespace impel

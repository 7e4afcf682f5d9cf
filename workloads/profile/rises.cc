#include "workloads/profile/rises.h"

#include <algorithm>
#include <ranges>

namespace impel {
namespace {

constexpr std::size_t kMostRises = 10, kMostRisingCallers = 3;

std::vector<MessageRise> keep_largest(std::vector<MessageRise> rises) {
  std::erase_if(rises, [](const MessageRise& each) { return each.now <= each.before; });
  std::ranges::sort(rises, {}, [](const MessageRise& each) {
    return std::pair{UINT64_MAX - (each.now - each.before), std::string_view{each.message}};
  });
  rises.resize(std::min(rises.size(), kMostRises));
  return rises;
}

std::vector<Caller> rising_callers(const std::vector<Caller>& before, const std::vector<Caller>& now) {
  std::vector<Caller> rises;
  for (const Caller& caller : now) {
    const auto earlier = std::ranges::find(before, caller.name, &Caller::name);
    const std::uint64_t sends = earlier != before.end() ? earlier->sends : 0;
    if (caller.sends > sends) rises.push_back({caller.name, caller.sends - sends});
  }
  std::ranges::sort(rises, std::greater{}, &Caller::sends);
  rises.resize(std::min(rises.size(), kMostRisingCallers));
  return rises;
}

}  // namespace

MessageCounts hottest_messages(const Profile& profile) {
  MessageCounts counts;
  for (const ProfiledMessage& message : profile.messages) {
    if (counts.size() < kHottestKept && message.sends > 0) counts[message.name()] = message.sends;
  }
  return counts;
}

std::vector<MessageRise> largest_rises(const Profile& before, const Profile& now) {
  std::map<std::string, ProfiledMessage> earlier;
  for (const ProfiledMessage& message : before.messages) earlier[message.name()] = message;
  std::vector<MessageRise> rises;
  for (const ProfiledMessage& message : now.messages) {
    const ProfiledMessage& then = earlier[message.name()];
    rises.push_back(
        {message.name(), then.sends, message.sends, false, rising_callers(then.callers, message.callers)});
  }
  return keep_largest(std::move(rises));
}

std::vector<MessageRise> largest_rises(const MessageCounts& before, const MessageCounts& now) {
  // A shorter list had every message.
  std::uint64_t least = before.size() < kHottestKept ? 0 : UINT64_MAX;
  for (const auto& [message, sends] : before) least = std::min(least, sends);
  std::vector<MessageRise> rises;
  for (const auto& [message, sends] : now) {
    const bool is_listed = before.contains(message);
    rises.push_back({message, is_listed ? before.at(message) : least, sends, !is_listed && least > 0});
  }
  return keep_largest(std::move(rises));
}

}  // namespace impel

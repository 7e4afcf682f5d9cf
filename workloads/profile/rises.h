// Which messages account for a rise in a program's sends.
#pragma once

#include "workloads/profile/profile.h"

namespace impel {

// Sends by the message's name, as in "-[Dog bark]".
using MessageCounts = std::map<std::string, std::uint64_t>;

// As many as a row and a baseline keep.
inline constexpr std::size_t kHottestKept = 100;
[[nodiscard]] MessageCounts hottest_messages(const Profile& profile);

struct MessageRise {
  std::string message;
  std::uint64_t before = 0;
  std::uint64_t now = 0;
  bool before_is_at_most = false;  // it was not among the hottest, so it may have had fewer
  std::vector<Caller> callers;     // the few that rose most, each with its rise
};
BOOST_DESCRIBE_STRUCT(MessageRise, (), (message, before, now, before_is_at_most, callers))

// The ten largest, largest first. The second is for lists from hottest_messages(), and gives no callers.
[[nodiscard]] std::vector<MessageRise> largest_rises(const Profile& before, const Profile& now);
[[nodiscard]] std::vector<MessageRise> largest_rises(const MessageCounts& before, const MessageCounts& now);

}  // namespace impel

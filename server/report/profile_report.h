// A profile in words, as tables, as a picture, and for KCachegrind.
#pragma once

#include "server/report/saved.h"
#include "workloads/profile/profile.h"

namespace impel {

// A method or a function, and what it sends.
struct Sender {
  struct Part {
    const ProfiledMessage* message;
    std::uint64_t sends;
  };

  std::string name;
  std::uint64_t sends = 0;
  std::uint64_t received = 0;  // the sends that this method answered
  std::vector<Part> parts;     // largest first
};

// Busiest first. They point into the profile.
[[nodiscard]] std::vector<Sender> senders_in(const Profile& profile);

// The few sentences with which a report opens.
[[nodiscard]] std::vector<std::string> findings_of(const Profile& profile, std::span<const Sender> senders);
// The picture of who sends to whom, or nothing if no caller is known.
[[nodiscard]] std::string flow_html(const Profile& profile, std::span<const Sender> senders);
[[nodiscard]] std::string as_callgrind(const Profile& profile, std::span<const Sender> senders);

[[nodiscard]] Views views_of(Profile profile);

// "12%" of the profile's sends.
[[nodiscard]] std::string share_of(const Profile& profile, std::uint64_t sends);

}  // namespace impel

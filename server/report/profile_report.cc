#include "server/report/profile_report.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "server/report/outline.h"
#include "server/report/phrases.h"
#include "workloads/input/units.h"
#include "workloads/process/child.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

// Rows of each table: in a terminal, with --details, and on a page.
constexpr std::size_t kBriefRows = 10, kDetailedRows = 100, kPageRows = 2000;

Outline::Cell share_cell(const Profile& profile, std::uint64_t sends) {
  return {share_of(profile, sends), CellStyle::number};
}

// "-[Dog bark]", or "-[Dog bark] (62%)" if it is not the only one.
Outline::Cell main_part_cell(const std::string& name, std::uint64_t part, std::uint64_t whole) {
  return name_cell(
      part == whole
          ? name
          : fmt::format("{} ({})", name, percent(static_cast<double>(part) / static_cast<double>(whole))));
}

// Of the first `most` items.
Outline::Table table_of(Outline::Table table, const auto& items, std::size_t most, auto cells_of) {
  for (const auto& item : std::span{items}.first(std::min(items.size(), most)))
    table.rows.push_back(cells_of(item));
  if (items.size() > most) table.title += fmt::format(" ({} of {})", in_full(most), in_full(items.size()));
  table.drop_empty_columns();
  return table;
}

using Cells = std::vector<Outline::Cell>;

Outline::Table messages_table(const Profile& profile, std::size_t most) {
  return table_of(
      {"The hottest messages", {"sends", "share", "message", "sent most by"}}, profile.messages, most,
      [&](const ProfiledMessage& message) {
        return Cells{count_cell(message.sends), share_cell(profile, message.sends), name_cell(message.name()),
                     message.callers.empty()
                         ? Outline::Cell{}
                         : main_part_cell(message.callers[0].name, message.callers[0].sends, message.sends)};
      });
}

Outline::Table senders_table(const Profile& profile, std::span<const Sender> senders, std::size_t most) {
  return table_of({"The methods that send most",
                   {"sends made", "share", "times called", "method", "most frequent message"}},
                  senders, most, [&](const Sender& sender) {
                    return Cells{
                        count_cell(sender.sends), share_cell(profile, sender.sends),
                        sender.received > 0 ? count_cell(sender.received) : Outline::Cell{},
                        name_cell(sender.name),
                        main_part_cell(sender.parts[0].message->name(), sender.parts[0].sends, sender.sends)};
                  });
}

Outline::Table unanswered_table(const Profile& profile, std::size_t most) {
  std::vector<const ProfiledMessage*> messages;
  for (const ProfiledMessage& message : profile.messages) {
    if (message.forwarded + message.resolved > 0) messages.push_back(&message);
  }
  std::ranges::sort(messages, {}, [](const ProfiledMessage* each) {
    return std::pair{UINT64_MAX - each->forwarded - each->resolved, each};
  });
  const auto cell = [](std::uint64_t count) { return count > 0 ? count_cell(count) : Outline::Cell{}; };
  return table_of({"Forwarded or resolved", {"forwarded", "resolved", "message"}}, messages, most,
                  [&](const ProfiledMessage* each) {
                    return Cells{cell(each->forwarded), cell(each->resolved), name_cell(each->name())};
                  });
}

Outline::Table objects_table(const Profile& profile, std::size_t most) {
  return table_of({"Objects, by how many were still alive", {"alive", "created", "class", "note"}},
                  profile.objects, most, [](const ObjectCount& count) {
                    return Cells{
                        count_cell(count.alive),
                        count_cell(count.created),
                        name_cell(count.cls),
                        {count.counted_from == CountedFrom::messages ? "counted from messages" : ""}};
                  });
}

std::string opening_of(const Profile& profile) {
  std::string text = fmt::format("{} made {} of {}", profile.program, counted(profile.sends, "send"),
                                 counted(profile.messages.size(), "different message"));
  if (profile.processes > 1U) text += fmt::format(", in {} processes", *profile.processes);
  if (profile.signal) text += ", and was ended by " + describe_wait_status(W_EXITCODE(0, *profile.signal));
  if (profile.exit_code.value_or(0) != 0)
    text += fmt::format(", and ended with exit code {}", *profile.exit_code);
  return clean_text(text + '.');
}

std::vector<std::string> how_counted(const Profile& profile) {
  std::vector<std::string> lines;
  if (profile.of_trace) {
    lines.emplace_back(
        "A trace has no callers and no forwarded sends, and its objects are estimated from +alloc and "
        "-dealloc. "
        "`impel profile` counts them all.");
  }
  if (const Histogram& times = profile.lookup_latency; times.count() >= 100) {
    lines.push_back(
        fmt::format("Half of the lookups took under {}, and 99% under {}, with the timer's own time.",
                    format_time(times.quantile(0.5)), format_time(times.quantile(0.99))));
  }
  if (profile.arguments) {
    std::string command = "The command: " + shell_word(profile.program);
    for (const std::string& word : *profile.arguments) command += ' ' + shell_word(word);
    lines.push_back(clean_text(command));
  }
  if (const auto origin = describe_origin(profile.origin)) lines.push_back(*origin);
  return lines;
}

Outline profile_outline(const Profile& profile, std::size_t most) {
  const std::vector<Sender> senders = senders_in(profile);
  Outline::Section section{clean_text(profile.program),
                           {},
                           {messages_table(profile, most), senders_table(profile, senders, most),
                            unanswered_table(profile, most), objects_table(profile, most)}};
  std::erase_if(section.tables, [](const Outline::Table& table) { return table.rows.empty(); });
  return {.title = "Impel profile",
          .answers = {{.text = opening_of(profile)}},
          .findings = findings_of(profile, senders),
          .findings_come_first = true,
          .sections = {section},
          .method = how_counted(profile)};
}

std::string profile_page(const Profile& profile) {
  Outline outline = profile_outline(profile, kPageRows);
  outline.about =
      "A send is one method call, and a message is one selector sent to one class. Every send was counted.";
  outline.html_before_tables = flow_html(profile, senders_in(profile));
  return as_html(outline, [](std::size_t) {
    return fmt::format("<script>{}</script>\n", embedded_in_reports("tables.js"));
  });
}

}  // namespace

std::string share_of(const Profile& profile, std::uint64_t sends) {
  return percent(static_cast<double>(sends) / static_cast<double>(std::max<std::uint64_t>(profile.sends, 1)));
}

std::vector<Sender> senders_in(const Profile& profile) {
  std::map<std::string, Sender> by_name;
  for (const ProfiledMessage& message : profile.messages) {
    by_name[message.method()].received += message.sends - std::min(message.forwarded, message.sends);
    for (const Caller& caller : message.callers) {
      Sender& sender = by_name[caller.name];
      sender.sends += caller.sends;
      sender.parts.push_back({&message, caller.sends});
    }
  }
  std::vector<Sender> senders;
  for (auto& [name, sender] : by_name) {
    if (sender.sends == 0) continue;
    sender.name = name;
    std::ranges::sort(sender.parts, {}, [](const Sender::Part& part) {
      return std::pair{UINT64_MAX - part.sends, part.message};
    });
    senders.push_back(std::move(sender));
  }
  std::ranges::sort(senders, {}, [](const Sender& each) {
    return std::pair{UINT64_MAX - each.sends, std::string_view{each.name}};
  });
  return senders;
}

Views views_of(Profile whole) {
  const auto profile = std::make_shared<const Profile>(std::move(whole));
  const Check ending{
      profile->program, "impel", "ending",
      profile->signal || profile->exit_code.value_or(0) != 0 ? Outcome::failed : Outcome::passed,
      opening_of(*profile)};
  return {
      [=](bool details) { return as_text(profile_outline(*profile, details ? kDetailedRows : kBriefRows)); },
      [=] { return json_text(*profile, 1) + '\n'; },
      [=] { return as_markdown(profile_outline(*profile, kBriefRows)); },
      [=] { return as_junit("impel profile", {&ending, 1}, profile->elapsed_seconds.value_or(0)); },
      [=] { return profile_page(*profile); },
      [=] { return as_callgrind(*profile, senders_in(*profile)); }};
}

}  // namespace impel

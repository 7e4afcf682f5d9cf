#include "workloads/profile/sends_reader.h"

#include <filesystem>

#include "workloads/profile/function_names.h"
#include "workloads/trace/builder.h"

namespace impel {
namespace {

using shared::Source;

// Adds the edges up by name, since two programs may each have a class of one name.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(const SendsReader& reader) : reader_{reader} {}

  void add(shared::Number number, Source source, std::uint64_t count) {
    if (source.is_send()) profile_.sends += count;
    if (number == 0) {
      profile_.sends_not_listed += count;
    } else if (source.is_send()) {
      Message& message = message_for(number);
      message.counts.sends += count;
      message.callers[name_of(source)] += count;
    } else if (source.number == Source::kForwarded) {
      message_for(number).counts.forwarded += count;
    } else if (source.number == Source::kResolved) {
      message_for(number).counts.resolved += count;
    } else {
      Lives& lives = lives_[reader_.message(number).cls];
      (source.number == Source::kCreated ? lives.created : lives.destroyed) += count;
    }
  }

  Profile finish() && {
    for (auto& [name, message] : messages_) {
      for (const auto& [caller, sends] : message.callers) message.counts.callers.push_back({caller, sends});
      profile_.messages.push_back(std::move(message.counts));
    }
    for (const auto& [cls, lives] : lives_) {
      if (lives.created > 0)
        profile_.objects.push_back(
            {cls, lives.created, lives.created - std::min(lives.created, lives.destroyed)});
    }
    Superclasses superclasses;
    for (shared::Number cls = 1; cls < reader_.file().classes.end(); ++cls) {
      if (const shared::Number above = reader_.file().classes[cls].second; above != 0)
        superclasses[reader_.class_name(cls)] = reader_.class_name(above);
    }
    count_objects_from_messages(profile_, superclasses);
    profile_.sort();
    return std::move(profile_);
  }

 private:
  struct Message {
    ProfiledMessage counts;
    std::map<std::string, std::uint64_t> callers;
  };
  struct Lives {
    std::uint64_t created = 0, destroyed = 0;
  };

  Message& message_for(shared::Number number) {
    const ProfiledMessage names = reader_.message(number);
    return messages_.try_emplace(names.name(), Message{names}).first->second;
  }

  std::string name_of(Source source) {
    if (source.kind == Source::Kind::kMethod) return reader_.message(source.number).name();
    if (source.kind != Source::Kind::kFunction)
      return source.number == Source::kForwarding ? "(forwarding)" : "(unknown)";
    const auto [path, address] = reader_.file().functions[source.number];
    const std::filesystem::path file{reader_.file().texts[path]};
    const std::string name = clean_text(functions_.at(file, address)), library = file.filename();
    // The names of its private functions would mean nothing to the program's author.
    const bool is_runtime = library.starts_with("libimpel") || library.starts_with("libobjc.so");
    return is_runtime && !name.starts_with("objc_") ? "(the runtime)" : name;
  }

  const SendsReader& reader_;
  Profile profile_;
  std::map<std::string, Message> messages_;
  std::map<std::string, Lives> lives_;
  FunctionNames functions_;
};

}  // namespace

Histogram histogram_of(const shared::SampledTimes& times) {
  using Times = shared::SampledTimes;
  Histogram histogram;
  for (unsigned bucket = 0; bucket < Times::kBuckets; ++bucket) {
    const Picoseconds middle = (Times::lower_edge(bucket) + Times::lower_edge(bucket + 1)) * 1000 / 2;
    histogram.add(Histogram::bucket_of(middle), times.buckets[bucket], 0);
  }
  histogram.add(0, 0, static_cast<double>(times.nanoseconds) / 1e9);
  return histogram;
}

SendsReader::SendsReader(shared::Sends& file, std::size_t processor_lanes, std::size_t log_capacity)
    : file_{file},
      lanes_{file.lanes(), shared::kCommonLanes + processor_lanes},
      log_{reinterpret_cast<const shared::LoggedSend*>(lanes_.data() + lanes_.size()), log_capacity} {}

void SendsReader::for_each_edge(auto visit) const {
  std::vector<std::uint64_t> counts(file_.edges.end());
  for (const shared::Lane& lane : lanes_) {
    for (std::size_t edge = 0; edge < counts.size(); ++edge)
      counts[edge] += lane[edge].load(std::memory_order_relaxed);
  }
  for (shared::Number edge = 0; edge < counts.size(); ++edge) {
    const auto [message, source] = file_.edges[edge];
    if (counts[edge] > 0) visit(message, Source::unpack(source), counts[edge]);
  }
}

SendTotals SendsReader::totals() const {
  SendTotals totals;
  for_each_edge([&](shared::Number, Source source, std::uint64_t count) {
    if (source.is_send()) totals.sends += count;
    if (!source.is_send() && source.number == Source::kForwarded) totals.forwarded += count;
  });
  return totals;
}

std::vector<std::uint64_t> SendsReader::sends_of_messages() const {
  std::vector<std::uint64_t> sends(file_.messages.end());
  for_each_edge([&](shared::Number message, Source source, std::uint64_t count) {
    if (source.is_send() && message != 0 && message < sends.size()) sends[message] += count;
  });
  return sends;
}

std::string SendsReader::text(shared::Number number) const {
  const std::string cleaned = clean_text(file_.texts[number]);
  return cleaned.empty() ? "?" : cleaned;
}

std::string SendsReader::class_name(shared::Number number) const { return text(file_.classes[number].first); }

ProfiledMessage SendsReader::message(shared::Number number) const {
  const auto [cls, selector] = file_.messages[number];
  ProfiledMessage message{class_name(cls), text(selector / 2), selector % 2 == 1};
  if (const shared::Number implementer = file_.implementers[number % file_.implementers.size()])
    message.implementer = class_name(implementer);
  return message;
}

std::span<const shared::LoggedSend> SendsReader::log() const {
  return log_.first(std::min<std::uint64_t>(file_.log_length, log_.size()));
}

Profile SendsReader::profile() const {
  ProfileBuilder builder{*this};
  for_each_edge([&](shared::Number message, Source source, std::uint64_t count) {
    builder.add(message, source, count);
  });
  Profile profile = std::move(builder).finish();
  profile.events_not_counted = file_.events_not_counted;
  profile.lookup_latency = histogram_of(file_.lookup_times);
  return profile;
}

}  // namespace impel

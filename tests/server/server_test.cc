#include <gmock/gmock.h>

#include "server/base/text.h"
#include "server/http/http_client.h"
#include "server/http/message.h"
#include "server/service/event_feed.h"
#include "server/service/timeline.h"
#include "workloads/base/input_error.h"
#include "workloads/input/units.h"

namespace impel {
namespace {

using testing::ElementsAre;

TEST(EventFeed, AReaderThatFallsBehindSkipsEventsButNotTheLast) {
  const auto feed = std::make_shared<EventFeed>();
  int wakes = 0;
  EventFeed::Reader reader{feed, [&] { ++wakes; }};
  EXPECT_EQ(reader.next(), nullptr);
  for (int i = 0; i < 100; ++i) feed->publish({"sample", std::string(EventFeed::kHeldBytes / 10 + 1, 'x')});
  feed->publish({"result", "{}"}, /*last=*/true);

  std::vector<Event> events;
  while (!reader.finished()) events.push_back(*reader.next());
  EXPECT_EQ(wakes, 101);
  EXPECT_EQ(events.size(), 10);
  EXPECT_THAT(events.back(), testing::FieldsAre("result", "{}"));
}

TEST(EventFeed, AReaderThatHasGoneIsNotWoken) {
  const auto feed = std::make_shared<EventFeed>();
  {
    EventFeed::Reader reader{feed, [] { ADD_FAILURE(); }};
  }
  feed->publish({"sample", "{}"});
}

TEST(EventParser, FindsTheSameEventsWhereverTheStreamIsCut) {
  constexpr std::string_view kStream = ": waiting\n\nevent: sample\ndata: 1\n\nevent: result\ndata: 2\n\n";
  for (std::size_t cut = 0; cut <= kStream.size(); ++cut) {
    std::vector<std::string> events;
    EventParser parser{
        [&](const std::string& name, const std::string& data) { events.push_back(name + data); }};
    parser.feed(kStream.substr(0, cut));
    parser.feed(kStream.substr(cut));
    EXPECT_THAT(events, ElementsAre("sample1", "result2")) << cut;
  }
}

TEST(Timeline, StaysSmallAndLosesNoCount) {
  constexpr unsigned kSamples = 5001;
  Timeline timeline;
  for (unsigned i = 1; i <= kSamples; ++i) {
    Sample sample{.elapsed_seconds = 1.0 * i,
                  .interval_seconds = 1,
                  .counts = {.sends = 3},
                  .cache = CacheCounts{.misses = 2, .bytes = i}};
    sample.timings[Instrument::latency].record(1000);
    timeline.add(sample);
  }
  EXPECT_LE(timeline.samples().size(), Timeline::kMostSamples);
  EXPECT_GT(timeline.samples().size(), Timeline::kMostSamples / 2);
  double covered = 0;
  for (const Sample& sample : timeline.samples()) {
    covered += sample.interval_seconds;
    EXPECT_EQ(sample.elapsed_seconds, covered);
    EXPECT_EQ(sample.cache->bytes, covered);
    EXPECT_EQ(sample.counts.sends, 3 * sample.interval_seconds);
    EXPECT_EQ(sample.cache->misses, 2 * sample.interval_seconds);
    EXPECT_EQ(sample.timings[Instrument::latency].count(), sample.interval_seconds);
  }
  EXPECT_EQ(covered, kSamples);
}

TEST(Address, ReadsHostsAndPorts) {
  EXPECT_EQ(Address::parse("Bench.example", 80)->to_string(), "bench.example:80");
  EXPECT_EQ(Address::parse("[::1]:0", 80)->to_string(), "[::1]:0");
  for (const char* text : {"", ":80", "a:", "a:65536", "a:-1", "::1", "a/b", "https://a", "user@a"}) {
    EXPECT_FALSE(Address::parse(text, 80)) << text;
  }
}

TEST(Address, KnowsLoopbackBySpelling) {
  for (const char* text : {"localhost", "127.0.0.1", "127.9.9.9", "[::1]"}) {
    EXPECT_TRUE(Address::parse(text, 80)->is_loopback()) << text;
  }
  for (const char* text : {"0.0.0.0", "[::]", "128.0.0.1", "127.0.0.1.example", "localhost.example"}) {
    EXPECT_FALSE(Address::parse(text, 80)->is_loopback()) << text;
  }
}

TEST(HttpClient, TakesOnlyTheAddressOfAServer) {
  EXPECT_EQ(HttpClient::for_url("localhost:8477")->origin, "http://localhost:8477");
  EXPECT_EQ(HttpClient::for_url(" HTTPS://[::1]//\n")->origin, "https://[::1]");
  EXPECT_EQ(HttpClient::for_url("a/#token=%41+\"://")->fragment, "token=%41+\"://");
  for (const char* text : {"", "http://", "ftp://a", "file:///", "a:65536", "a/v1", "a?b", "user@a", "a b"}) {
    EXPECT_FALSE(HttpClient::for_url(text)) << text;
  }
}

TEST(Request, DecodesItsQuery) {
  const std::string name{"a+b &=%\xc3\xa9\0z", 11};
  const Request request{"GET", "/?name=" + percent_encoded(name) + "&raw=é+[]&empty"};
  using testing::Pair;
  EXPECT_THAT(request.parameters(), ElementsAre(Pair("empty", ""), Pair("name", name), Pair("raw", "é []")));
  for (const char* target : {"/?a=%", "/?a=%4", "/?a=%zz", "/?%=a"}) {
    EXPECT_THROW((void)Request({"GET", target}).parameters(), Refusal) << target;
  }
}

TEST(Units, ShowThreeFigures) {
  EXPECT_EQ(format_time(4.314e-9), "4.31 ns");
  EXPECT_EQ(format_time(999.7e-9), "1.00 us");
  EXPECT_EQ(format_count(7), "7");
  EXPECT_EQ(format_count(23'140'000), "23.1 M");
  EXPECT_EQ(format_bytes(1536), "1.50 KiB");
}

TEST(Units, ReadSizes) {
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("1.5 mb"), 1'500'000);
  EXPECT_EQ(parse_bytes(format_bytes(1 << 30)), 1 << 30);
  for (const char* text : {"", "0", "-1", "nan", "1e30", "MiB", "3 bits"}) {
    EXPECT_THROW((void)parse_bytes(text), InputError) << text;
  }
}

TEST(TextTable, AlignsByCharactersAndDisarmsControls) {
  TextTable table{"lr"};
  table.add({"é", "1"});
  table.add({"\x1b", "22"});
  EXPECT_EQ(table.render(), "é      1\n\\x1b  22\n");
}

}  // namespace
}  // namespace impel

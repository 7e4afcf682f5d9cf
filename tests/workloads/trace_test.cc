#include "workloads/trace/trace.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zstd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <sstream>

#include "workloads/base/input_error.h"
#include "workloads/trace/compact_format.h"

namespace impel {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

std::string fixture(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream{IMPEL_FIXTURES "/" + name}.rdbuf();
  return bytes.str();
}

std::string refusal(std::string_view bytes) {
  try {
    std::ignore = parse_trace(bytes, "t");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string as_log(const Trace& trace) {
  std::string log;
  for (const auto send : trace.sends) {
    const auto& message = trace.messages[send];
    log += fmt::format("{} {} {} {}\n", message.class_side ? '+' : '-', trace.classes[message.receiver].name,
                       trace.classes[trace.methods[message.method].owner].name,
                       trace.selectors[message.selector]);
  }
  return log;
}

std::string ancestry(const Trace& trace, std::string_view name) {
  std::vector<std::string> names;
  auto cls = static_cast<std::uint32_t>(std::ranges::find(trace.classes, name, &Trace::Class::name) -
                                        trace.classes.begin());
  for (; cls != Trace::kNoClass; cls = trace.classes.at(cls).superclass)
    names.push_back(trace.classes.at(cls).name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::string framed(const std::string& content) {
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  return "\x89IMTRACE\x01" + frame;
}

TEST(MessageLog, KeepsOrderSidesAndImplementers) {
  const auto log = fixture("messages.log");
  const Trace trace = parse_trace(log, "t");
  EXPECT_EQ(as_log(trace), log);
  EXPECT_EQ(trace.messages.size(), 8U);
  EXPECT_EQ(ancestry(trace, "NSMutableArray"), "NSMutableArray NSArray NSObject");
  EXPECT_EQ(ancestry(trace, "NSString"), "NSString NSObject");
}

TEST(MessageLog, LayoutChangesNothing) {
  const Trace clean = parse_trace("- A B x\n+ A A y:\n", "t");
  for (const char* log : {"\xef\xbb\xbf- A B x\r\n+ A A y:\r\n", "\n\n  - A B x  \n\t+\tA  A\ty:",
                          "- A B x\r+ A A y:\r", "# A title\n- A B x\n \n+ A A y:\n"}) {
    EXPECT_TRUE(looks_like_trace(log)) << log;
    EXPECT_EQ(parse_trace(log, "t"), clean) << log;
  }
}

TEST(MessageLog, AnOverrideShowsWhichAncestorIsLower) {
  // By their numbers of descendants alone, Low would be put above High.
  const Trace trace =
      parse_trace("- C Low init\n- C High size\n- High High init\n- D Low init\n- E Low init\n", "t");
  EXPECT_EQ(ancestry(trace, "C"), "C Low High");
}

TEST(MessageLog, ARealProgramsLogReplaysWithTheSameImplementers) {
  for (const auto& builtin : builtin_traces()) {
    Trace trace = parse_trace(builtin.bytes, builtin.name);
    trace.sends.resize(trace.messages.size());
    std::iota(trace.sends.begin(), trace.sends.end(), 0);
    std::istringstream log{as_log(trace)}, again{as_log(parse_trace(log.str(), "t"))};
    int changed = 0;
    for (std::string line, other; std::getline(log, line);)
      changed += !std::getline(again, other) || other != line;
    // In these two, the log leaves the order of a few abstract classes open.
    EXPECT_EQ(changed, builtin.name == "sogo" ? 3 : builtin.name == "gorm" ? 1 : 0) << builtin.name;
  }
}

TEST(MessageLog, FaultsNameTheLine) {
  EXPECT_THAT(refusal("- A A x\r\n\r\n- A x\r\n"), HasSubstr("t:3: \"- A x\" is not a send"));
  EXPECT_THAT(refusal("- A A x y\n"), HasSubstr("t:1:"));
  EXPECT_THAT(refusal("My log\n- A A x\n"), HasSubstr("t:1: \"My log\" is not a send"));
  EXPECT_THAT(refusal("- A A x\n- A A \x1b[2J\n"), HasSubstr("t:2: the name '[2J' has a control character"));
  EXPECT_THAT(refusal("- A A caf\xe9\n"), HasSubstr("not UTF-8"));
  EXPECT_THAT(refusal("- A A " + std::string(5000, 'x')), HasSubstr("4096 bytes"));
  EXPECT_THAT(refusal("- A B x\n- B C y\n- C A z\n"),
              testing::ContainsRegex("t:[123]: . inherits from . here"));
  EXPECT_THAT(refusal("# nothing\n"), HasSubstr("no sends"));
  std::string deep;
  for (int level = 0; level < 300; ++level) deep += fmt::format("- C{} C{} x{}\n", level, level + 1, level);
  EXPECT_THAT(refusal(deep), HasSubstr("at most 256 levels"));
}

TEST(Recognition, GoesByContent) {
  EXPECT_TRUE(looks_like_trace("My log\n- A A x\n"));
  EXPECT_TRUE(looks_like_trace("- A A x\nthen\nrubbish\n"));
  EXPECT_TRUE(looks_like_trace("\x89IMT"));
  EXPECT_FALSE(looks_like_trace(""));
  EXPECT_FALSE(looks_like_trace("format = 1\ndescription = \"\"\"\n- a b c\n\"\"\"\n"));
}

TEST(CompactFormat, OpensFormat1) {
  const Trace trace = parse_trace(fixture("format-1.trace"), "t");
  EXPECT_EQ(as_log(trace), fixture("messages.log"));
  // Baselines hold this, so it may never change.
  EXPECT_EQ(fingerprint(trace), "d90573271305e2e4");
}

TEST(CompactFormat, RoundTripsAndKeepsTheFingerprint) {
  Trace trace = parse_trace(fixture("messages.log"), "t");
  const auto print = fingerprint(trace);
  trace.description = "caf\xc3\xa9";
  EXPECT_EQ(parse_trace(encode_trace(trace), "t"), trace);
  EXPECT_EQ(fingerprint(trace), print);
  std::swap(trace.sends[0], trace.sends[1]);
  EXPECT_NE(fingerprint(trace), print);
}

TEST(CompactFormat, NoCutOrFlippedBitPassesAsAnotherTrace) {
  const auto bytes = fixture("format-1.trace");
  const Trace original = parse_trace(bytes, "t");
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT(refusal(bytes.substr(0, size)), HasSubstr("cut short")) << size;
  }
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    auto damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    if (refusal(damaged) == "accepted") EXPECT_EQ(parse_trace(damaged, "t"), original) << bit;
  }
  EXPECT_THAT(refusal(bytes + "x"), HasSubstr("more after the end"));
}

TEST(CompactFormat, FaultsNameThePlace) {
  const auto tables = "\0\1\1A\0\1\1x\1\0\0\1\0\0"s;
  EXPECT_EQ(refusal(framed(tables + "\2\0\0"s)), "accepted");
  EXPECT_EQ(refusal(framed(tables + "\2\0\7"s)), "t: at send 2 of 2: there is no message number 7");
  EXPECT_THAT(refusal(framed("\0\1\1A\1"s)), HasSubstr("at class 1 of 1: its superclass"));
  EXPECT_THAT(refusal(framed("\0\2\1A\0\1A\0"s)), HasSubstr("at class 2 of 2: it repeats"));
  EXPECT_THAT(refusal(framed("\0\1\1A\0\1\1x\0\1\0\0\1\0"s)), HasSubstr("no class implements -[A x]"));
  EXPECT_THAT(refusal("\x89IMTRACE\x02"), HasSubstr("has format 2"));
}

TEST(CompactFormat, ABombIsRefusedBeforeItIsUnpacked) {
  const auto tables = "\0\1\1A\0\1\1x\1\0\0\1\0\0"s;
  const std::string zeros(16 << 20, '\0');
  // The frames are cut short, so reading to their end would give another message.
  const auto cut = [](std::string bytes) { return bytes.erase(bytes.size() - 2); };
  EXPECT_THAT(refusal(cut(framed(tables + "\xff\xff\xff\xff\x0f" + zeros))),
              HasSubstr("over the limit of 100000000"));
  EXPECT_THAT(refusal(cut(framed(tables + "\1" + zeros))), HasSubstr("more after the end"));
}

TEST(BuiltinTraces, AreSmallAndDescribed) {
  std::size_t bytes = 0;
  for (const auto& builtin : builtin_traces()) {
    bytes += builtin.bytes.size();
    EXPECT_THAT(builtin.description, testing::StartsWith(builtin.name));
  }
  EXPECT_EQ(builtin_traces().size(), 5U);
  EXPECT_LT(bytes, 1'000'000U);
  EXPECT_FALSE(load_builtin_trace("absent").has_value());
}

}  // namespace
}  // namespace impel

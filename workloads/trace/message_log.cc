#include "workloads/trace/message_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/input/spelling.h"
#include "workloads/trace/builder.h"
#include "workloads/trace/hierarchy.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kSpaces = " \t";

// Calls `visit(line, number)` for each line that is neither blank nor a comment, without its indentation.
template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto length =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    auto line = text.substr(0, length);
    text.remove_prefix(length);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    // On any line, since logs are joined with cat.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
    if (!line.empty() && line.front() != '#') visit(line, number);
  }
}

std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
  const auto word = line.substr(0, line.find_first_of(kSpaces));
  line.remove_prefix(word.size());
  return word;
}

bool is_side(std::string_view word) { return word == "+" || word == "-"; }

class LogReader {
 public:
  explicit LogReader(std::string_view source) : source_{source} {}

  Trace read(std::string_view text) {
    try {
      for_each_line(text, [&](std::string_view line, std::size_t number) {
        line_ = number;
        // A log is mostly repeats, and a repeated line needs no parsing.
        auto known = message_of_line_.find(line);
        if (known == message_of_line_.end()) known = message_of_line_.emplace(line, read_line(line)).first;
        builder_.add_send(known->second);
      });
      line_ = 0;
      set_superclasses();
      return std::move(builder_).finish("");
    } catch (const TraceFault& fault) {
      throw InputError{line_ == 0 ? fmt::format("{}: {}", source_, fault.what())
                                  : fmt::format("{}:{}: {}", source_, line_, fault.what())};
    }
  }

 private:
  std::uint32_t read_line(std::string_view line) {
    auto rest = line;
    const auto [side, receiver_name, owner_name, selector_name, extra] =
        std::array{take_word(rest), take_word(rest), take_word(rest), take_word(rest), take_word(rest)};
    if (!is_side(side) || selector_name.empty() || !extra.empty()) {
      throw TraceFault{fmt::format(
          "{} is not a send. A send is four words between plain spaces: + or -, the receiver's class, the "
          "implementing class and the selector. Start any other line with #",
          in_quotes(line))};
    }
    const bool class_side = side == "+";
    const auto receiver = builder_.add_class(receiver_name);
    const auto owner = builder_.add_class(owner_name);
    const auto selector = builder_.add_selector(selector_name);
    const auto method = builder_.add_method({owner, selector, class_side});
    if (owner != receiver) {
      first_line_.try_emplace({receiver, owner}, line_);
      inherited_.emplace_back(receiver, method);
    }
    return builder_.add_message(receiver, selector, class_side);
  }

  // If a class inherits a method from ancestor A, and its ancestor B also implements that selector, B is
  // above A.
  [[nodiscard]] std::set<Descent> descents_shown_by_overrides() const {
    std::set<Descent> descents;
    for (const auto& [receiver, index] : inherited_) {
      const auto& method = builder_.so_far().methods[index];
      auto other = first_line_.lower_bound({receiver, 0});
      for (std::size_t seen = 0; other != first_line_.end() && other->first.cls == receiver; ++other) {
        if (++seen > trace_limits::kDepth) return {};  // refused later, as too deep
        const auto ancestor = other->first.ancestor;
        if (ancestor != method.owner &&
            builder_.find_method({ancestor, method.selector, method.class_side}) &&
            !first_line_.contains({ancestor, method.owner})) {
          descents.insert({method.owner, ancestor});
        }
      }
    }
    return descents;
  }

  void set_superclasses() {
    const auto& classes = builder_.so_far().classes;
    const auto infer = [&](std::set<Descent> descents) {
      for (const auto& [descent, line] : first_line_) descents.insert(descent);
      return infer_superclasses(classes.size(), std::vector(descents.begin(), descents.end()));
    };
    // A category that was loaded midway can make the overrides misleading. If they lead to a contradiction,
    // the hierarchy is inferred again without them.
    auto inferred = infer(descents_shown_by_overrides());
    if (std::holds_alternative<Descent>(inferred)) inferred = infer({});
    if (const auto* descent = std::get_if<Descent>(&inferred)) {
      line_ = first_line_.at(*descent);
      throw TraceFault{fmt::format("{0} inherits from {1} here, but other lines have {1} inherit from {0}",
                                   classes[descent->cls].name, classes[descent->ancestor].name)};
    }
    for (std::uint32_t cls = 0; const auto superclass : std::get<0>(inferred)) {
      if (superclass != Trace::kNoClass) builder_.set_superclass(cls, superclass);
      ++cls;
    }
  }

  std::string_view source_;
  std::size_t line_ = 0;
  TraceBuilder builder_;
  std::unordered_map<std::string_view, std::uint32_t> message_of_line_;
  std::map<Descent, std::size_t> first_line_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> inherited_;  // a receiver and a method
};

}  // namespace

bool is_message_log(std::string_view head) {
  std::size_t lines = 0;
  std::size_t sends = 0;
  bool starts_with_a_send = false;
  for_each_line(head, [&](std::string_view line, std::size_t) {
    sends += is_side(take_word(line)) ? 1 : 0;
    if (++lines == 1) starts_with_a_send = sends == 1;
  });
  return starts_with_a_send || (sends > 0 && 2 * sends >= lines);
}

Trace parse_message_log(std::string_view text, std::string_view source) {
  return LogReader{source}.read(text);
}

}  // namespace impel

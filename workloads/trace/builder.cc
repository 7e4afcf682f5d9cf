#include "workloads/trace/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <utility>
#include <vector>

#include "workloads/trace/limits.h"

namespace impel {
namespace {

std::uint64_t key(std::uint32_t cls, std::uint32_t selector, bool class_side) {
  return (std::uint64_t{cls} << 33) | (std::uint64_t{selector} << 1) | (class_side ? 1U : 0U);
}

// Out of line, so that the checks cost little: every worker makes them for every send of a trace.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<Arguments...> text,
                                                   Arguments... values) {
  throw TraceFault{fmt::format(text, std::move(values)...)};
}

void check_room(std::size_t used, std::size_t limit, std::string_view kind) {
  if (used >= limit) refuse("a trace may hold at most {} {}", limit, kind);
}

void check_index(std::uint32_t index, std::size_t count, std::string_view kind) {
  if (index >= count) refuse("there is no {} number {}", kind, index);
}

// For each class, its place in an order that has superclasses first. Such an order is left as it is.
std::vector<std::uint32_t> superclasses_first(const std::vector<Trace::Class>& classes) {
  std::vector<std::uint32_t> place(classes.size(), Trace::kNoClass);
  std::vector<std::uint32_t> chain;
  std::uint32_t placed = 0;
  for (std::uint32_t first = 0; first < classes.size(); ++first) {
    for (auto cls = first; cls != Trace::kNoClass; cls = classes[cls].superclass) {
      check_room(chain.size(), trace_limits::kDepth, "levels of inheritance");
      chain.push_back(cls);
    }
    for (; !chain.empty(); chain.pop_back()) {
      if (place[chain.back()] == Trace::kNoClass) place[chain.back()] = placed++;
    }
  }
  return place;
}

}  // namespace

std::string clean_text(std::string_view text) {
  auto characters = boost::locale::conv::utf_to_utf<char32_t>(text.data(), text.data() + text.size());
  std::erase_if(characters,
                [](char32_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0) || c / 2 == 0x7fff; });
  return boost::locale::conv::utf_to_utf<char>(characters);
}

std::uint32_t TraceBuilder::add_name(Names& names, std::string_view name, std::size_t limit,
                                     std::string_view kind) {
  if (const auto known = names.find(name); known != names.end()) return known->second;
  if (name.empty() || name.size() > trace_limits::kNameBytes) {
    throw TraceFault{fmt::format("a name must have 1 to {} bytes", trace_limits::kNameBytes)};
  }
  if (const auto clean = clean_text(name); clean != name) {
    throw TraceFault{fmt::format("the name '{}' has a control character, or is not UTF-8", clean)};
  }
  check_room(names.size(), limit, kind);
  check_room(name_bytes_ += name.size(), trace_limits::kAllNameBytes, "bytes of names");
  return names.emplace(name, names.size()).first->second;
}

std::uint32_t TraceBuilder::add_class(std::string_view name) {
  const auto index = add_name(classes_, name, trace_limits::kClasses, "classes");
  if (index == trace_.classes.size()) trace_.classes.push_back({std::string{name}});
  return index;
}

std::uint32_t TraceBuilder::add_selector(std::string_view name) {
  const auto index = add_name(selectors_, name, trace_limits::kSelectors, "selectors");
  if (index == trace_.selectors.size()) trace_.selectors.emplace_back(name);
  return index;
}

std::uint32_t TraceBuilder::add_method(const Trace::Method& method) {
  check_index(method.owner, trace_.classes.size(), "class");
  check_index(method.selector, trace_.selectors.size(), "selector");
  const auto [entry, added] =
      methods_.try_emplace(key(method.owner, method.selector, method.class_side), methods_.size());
  if (added) {
    check_room(trace_.methods.size(), trace_limits::kMethods, "methods");
    trace_.methods.push_back(method);
  }
  return entry->second;
}

std::uint32_t TraceBuilder::add_message(std::uint32_t receiver, std::uint32_t selector, bool class_side) {
  check_index(receiver, trace_.classes.size(), "class");
  check_index(selector, trace_.selectors.size(), "selector");
  const auto [entry, added] = messages_.try_emplace(key(receiver, selector, class_side), messages_.size());
  if (added) {
    check_room(trace_.messages.size(), trace_limits::kMessages, "pairs of class and selector");
    trace_.messages.push_back({receiver, selector, class_side});
  }
  return entry->second;
}

void TraceBuilder::add_sends(std::span<const std::uint32_t> messages) {
  if (messages.empty()) return;
  check_index(std::ranges::max(messages), trace_.messages.size(), "message");
  check_room(trace_.sends.size() + messages.size() - 1, trace_limits::kSends, "sends");
  trace_.sends.insert(trace_.sends.end(), messages.begin(), messages.end());
}

void TraceBuilder::set_superclass(std::uint32_t cls, std::uint32_t superclass) {
  check_index(superclass, trace_.classes.size(), "class");
  trace_.classes.at(cls).superclass = superclass;
}

std::optional<std::uint32_t> TraceBuilder::find_method(const Trace::Method& method) const {
  const auto found = methods_.find(key(method.owner, method.selector, method.class_side));
  return found == methods_.end() ? std::nullopt : std::optional{found->second};
}

void TraceBuilder::resolve_messages() {
  for (auto& message : trace_.messages) {
    std::optional<std::uint32_t> method;
    for (auto cls = message.receiver; !method && cls != Trace::kNoClass;
         cls = trace_.classes[cls].superclass) {
      method = find_method({cls, message.selector, message.class_side});
    }
    if (!method) {
      throw TraceFault{fmt::format("no class implements {}[{} {}]", message.class_side ? '+' : '-',
                                   trace_.classes[message.receiver].name,
                                   trace_.selectors[message.selector])};
    }
    message.method = *method;
  }
}

Trace TraceBuilder::finish(std::string_view description) && {
  if (trace_.sends.empty()) throw TraceFault{"it holds no sends"};
  const auto place = superclasses_first(trace_.classes);
  resolve_messages();

  std::vector<Trace::Class> ordered(place.size());
  for (std::size_t index = 0; index < place.size(); ++index) {
    auto& cls = ordered[place[index]] = std::move(trace_.classes[index]);
    if (cls.superclass != Trace::kNoClass) cls.superclass = place[cls.superclass];
  }
  trace_.classes = std::move(ordered);
  for (auto& method : trace_.methods) method.owner = place[method.owner];
  for (auto& message : trace_.messages) message.receiver = place[message.receiver];
  trace_.description = clean_text(description);
  return std::move(trace_);
}

}  // namespace impel

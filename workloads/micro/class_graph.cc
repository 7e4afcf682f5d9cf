#include "workloads/micro/class_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <random>

namespace impel::micro {
namespace {

constexpr std::uint32_t kBases = 50;
constexpr std::uint32_t kBaseMethods = 60;
constexpr std::uint32_t kLeafMethods = 20;
constexpr std::uint32_t kSentFromEachLevel = 8;

// The numbers of one class's methods.
struct Methods {
  std::uint32_t first;
  std::uint32_t count;
};

constexpr Methods kRoot{0, ClassGraph::kRootMethods};
constexpr Methods of_base(std::uint32_t base) { return {kRoot.count + base * kBaseMethods, kBaseMethods}; }
constexpr Methods of_leaf(std::uint32_t leaf) {
  return {of_base(kBases).first + leaf * kLeafMethods, kLeafMethods};
}

}  // namespace

bool send_all(const Library& library, std::span<const Send> sends) {
  std::uint32_t wrong = 0;
  if (const Body msg_send = library.msg_send) {
    for (const auto& [receiver, selector, answer] : sends) wrong |= msg_send(receiver, selector) ^ answer;
  } else {
    const auto lookup = library.objc_msg_lookup;
    for (const auto& [receiver, selector, answer] : sends) {
      wrong |= function_cast<Body>(lookup(receiver, selector))(receiver, selector) ^ answer;
    }
  }
  return wrong == 0;
}

void attach_method(const Library& library, Class cls, SEL selector, std::uint32_t body) {
  const impel_method method{selector, function_cast<void (*)()>(kBodies[body]), kBodyTypes};
  const impel_category category{.name = "Micro", .methods = &method, .method_count = 1};
  library.impel_attach_categories(cls, &category, 1);
}

std::string new_name() {
  static std::atomic<std::uint64_t> count;
  return fmt::format("Micro{}", ++count);
}

bool ClassGraph::fits_in(const Library& library, std::uint32_t leaves) {
  constexpr std::uint32_t kMostSelectorsInObjfw = 1 << 16;  // as it is built by default
  return library.family() != Library::Family::objfw || of_leaf(leaves).first < kMostSelectorsInObjfw;
}

ClassGraph::ClassGraph(std::uint32_t leaves, Bodies bodies) : bodies_{bodies} {
  const std::string prefix = new_name();
  for (std::uint32_t cls = 0; cls < 1 + kBases + leaves; ++cls) class_names_.push_back(new_name());
  for (std::uint32_t method = 0; method < of_leaf(leaves).first; ++method) {
    selector_names_.push_back(fmt::format("{}_{}", prefix, method));
  }
  std::mt19937 random{1};
  std::array<std::uint32_t, kRootMethods> offsets{};
  std::iota(offsets.begin(), offsets.end(), 0);
  for (std::uint32_t leaf = 0; leaf < leaves; ++leaf) {
    for (const Methods level : {kRoot, of_base(leaf % kBases), of_leaf(leaf)}) {
      std::array<std::uint32_t, kSentFromEachLevel> chosen{};
      std::sample(offsets.begin(), offsets.begin() + level.count, chosen.begin(), chosen.size(), random);
      for (const auto offset : chosen) order_.push_back({leaf, level.first + offset});
    }
  }
  std::ranges::shuffle(order_, random);
  selectors_.resize(selector_names_.size());
  instances_.resize(leaves);
  sends_.resize(order_.size());
}

ClassGraph::~ClassGraph() {
  for (id instance : instances_) {
    if (instance != nil) built_in_->object_dispose(instance);
  }
}

void ClassGraph::build(const Library& library) {
  built_in_ = &library;
  auto name = class_names_.begin();
  std::vector<MethodDefinition> definitions;
  const auto create = [&](Class superclass, Methods methods) {
    definitions.clear();
    for (auto method = methods.first; method < methods.first + methods.count; ++method) {
      selectors_[method] = library.sel_registerName(selector_names_[method].c_str());
      definitions.push_back({selectors_[method], implementation_of(body_of(method))});
    }
    return library.create_class(*name++, superclass, definitions);
  };

  root_ = create(Nil, kRoot);
  std::array<Class, kBases> bases{};
  for (std::uint32_t base = 0; base < kBases; ++base) bases[base] = create(root_, of_base(base));
  for (std::uint32_t leaf = 0; leaf < instances_.size(); ++leaf) {
    instances_[leaf] =
        library.class_createInstance(create(bases[leaf % kBases], of_leaf(leaf)), sizeof(Class));
  }
  std::ranges::transform(order_, sends_.begin(), [&](Message message) {
    return Send{instances_[message.leaf], selectors_[message.method], answer_of(body_of(message.method))};
  });
}

ClassGraph ClassGraph::warm(const Library& library, std::uint32_t leaves, Bodies bodies) {
  ClassGraph graph{leaves, bodies};
  graph.build(library);
  for (int pass = 0; pass < kWarmingPasses; ++pass) std::ignore = send_all(library, graph.sends());
  return graph;
}

}  // namespace impel::micro

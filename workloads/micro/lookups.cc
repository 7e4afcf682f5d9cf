// Benchmarks of the introspection calls that Foundation makes most often, on a warm class.
#include "workloads/micro/class_graph.h"
#include "workloads/micro/suite.h"

namespace impel::micro {
namespace {

// Adds three protocols to the root class, and returns the one that a search finds last.
Protocol* adopt_protocols(const Library& library, Class root) {
  Protocol* protocol = nullptr;
  for (int count = 0; count < 3; ++count) {
    Protocol* added = library.objc_allocateProtocol(new_name().c_str());
    library.objc_registerProtocol(added);
    library.class_addProtocol(root, added);
    if (protocol == nullptr) protocol = added;  // the newest is found first
  }
  return protocol;
}

}  // namespace

void add_lookup_benchmarks(Suite& suite) {
  const Library& library = suite.library;
  if (library.family() == Library::Family::bare_jump) return;
  const auto graph = made_once([&] { return ClassGraph::warm(library, 1); });
  // `body` gets a leaf, and a send of one of the root's methods to its instance.
  const auto add = [&](const char* name, bool is_possible, auto body) {
    if (!is_possible) return;
    const auto run = [&library, graph, body](State& state) {
      const Send send = graph().root_send(graph().instances().front(), 0);
      library.send<std::uint32_t>(send.receiver, send.selector);
      body(state, isa_of(send.receiver), send);
    };
    suite.add(name, run)->UseRealTime();
  };

  add("lookup/and_call", library.objc_msg_lookup, [&](State& state, Class, Send send) {
    repeat(suite, state, send.answer,
           [=, call = LookedUpSend{library.objc_msg_lookup}] { return call(send.receiver, send.selector); });
  });
  const auto responds = library.class_respondsToSelector;
  add("lookup/responds/yes", responds, [&, responds](State& state, Class leaf, Send send) {
    repeat(suite, state, YES, [=] { return responds(leaf, send.selector); });
  });
  add("lookup/responds/no", responds, [&, responds](State& state, Class leaf, Send) {
    repeat(suite, state, NO,
           [=, absent = library.sel_registerName("absent")] { return responds(leaf, absent); });
  });
  add("lookup/implementation", library.class_getMethodImplementation,
      [&](State& state, Class leaf, Send send) {
        repeat(suite, state, true,
               [=, get = library.class_getMethodImplementation, right = implementation_of(0)] {
                 return get(leaf, send.selector) == right;
               });
      });
  add("lookup/class_by_name", library.objc_getClass && library.class_getName,
      [&](State& state, Class leaf, Send) {
        const std::string name = library.class_getName(leaf);
        repeat(suite, state, true, [leaf, get = library.objc_getClass, text = name.c_str()] {
          return reinterpret_cast<Class>(get(text)) == leaf;
        });
      });
  // In every runtime that can create protocols, class_conformsToProtocol() searches the superclasses too.
  const auto protocol = made_once([&library, graph] { return adopt_protocols(library, graph().root()); });
  add("lookup/conforms_to_protocol", library.objc_allocateProtocol,
      [&, protocol](State& state, Class leaf, Send) {
        repeat(suite, state, YES, [leaf, conforms = library.class_conformsToProtocol, wanted = protocol()] {
          return conforms(leaf, wanted);
        });
      });
}

}  // namespace impel::micro

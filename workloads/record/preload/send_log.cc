// One lock puts every thread's sends in one order. It is never held across a call to the runtime, which has
// locks of its own and sends messages under them.
#include "workloads/record/preload/send_log.h"

#include <pthread.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "workloads/record/preload/spool_writer.h"
#include "workloads/record/spool.h"

namespace impel {
namespace {

// The second word, in both ABIs. GCC's class_getSuperclass answers Nil for a metaclass that clang compiled.
Class superclass_of(Class cls) { return reinterpret_cast<Class*>(cls)[1]; }

struct Introspection {
  const char* (*class_name)(Class) = runtime_function<const char*(Class)>("class_getName");
  unsigned char (*is_metaclass)(Class) = runtime_function<unsigned char(Class)>("class_isMetaClass");
  void** (*copy_methods)(Class,
                         unsigned*) = runtime_function<void**(Class, unsigned*)>("class_copyMethodList");
  Selector (*method_selector)(void*) = runtime_function<Selector(void*)>("method_getName");
  const char* (*selector_name)(Selector) = runtime_function<const char*(Selector)>("sel_getName");

  bool implements(Class cls, const char* name) const {
    unsigned count = 0;
    void** methods = copy_methods(cls, &count);
    const bool found = std::any_of(methods, methods + count, [&](void* method) {
      return std::strcmp(selector_name(method_selector(method)), name) == 0;
    });
    std::free(static_cast<void*>(methods));
    return found;
  }
};

// A kDefinition record, or nothing if the send is forwarded.
std::vector<std::uint32_t> define_message(Class cls, Selector selector, Class implementer) {
  static const Introspection runtime;
  const char* name = runtime.selector_name(selector);
  for (Class owner = cls; implementer == nullptr; owner = superclass_of(owner)) {
    if (owner == nullptr) return {};
    if (runtime.implements(owner, name)) implementer = owner;
  }

  std::string strings;
  const auto add = [&](const char* text) { strings.append(*text == '\0' ? "?" : text) += '\0'; };
  const bool class_side = runtime.is_metaclass(cls) != 0;
  add(class_side ? "+" : "-");
  add(name);
  add(runtime.class_name(implementer));
  // The root metaclass inherits from the root class, which has its name.
  for (; cls != nullptr && (runtime.is_metaclass(cls) != 0) == class_side; cls = superclass_of(cls)) {
    add(runtime.class_name(cls));
  }

  const auto words = static_cast<std::uint32_t>((strings.size() + 3) / 4);
  std::vector<std::uint32_t> record{spool::kDefinition, words};
  record.resize(2 + words);
  std::memcpy(&record[2], strings.data(), strings.size());
  return record;
}

class SendLog {
 public:
  SendLog(const char* folder, std::uint64_t limit) : folder_{folder}, limit_{limit}, spool_{folder} {}

  [[nodiscard]] SendLog* fresh_copy() const { return new SendLog{folder_.c_str(), limit_}; }

  void log(Class cls, Selector selector, Class implementer) {
    std::unique_lock lock{mutex_};
    if (sends_ >= limit_) return;
    auto known = words_.find({cls, selector});
    if (known == words_.end()) {
      lock.unlock();
      const auto definition = define_message(cls, selector, implementer);
      lock.lock();
      if (!definition.empty()) spool_.append(definition);
      const auto word = definition.empty() ? spool::kForwarded : ++messages_;
      known = words_.insert_or_assign({cls, selector}, word).first;
    }
    if (known->second != spool::kForwarded) ++sends_;
    spool_.append({&known->second, 1});
  }

  void forget_classes() {
    const std::scoped_lock lock{mutex_};
    words_.clear();
  }

 private:
  using Message = std::pair<Class, Selector>;

  const std::string folder_;
  const std::uint64_t limit_;
  std::mutex mutex_;
  SpoolWriter spool_;
  std::unordered_map<Message, std::uint32_t, boost::hash<Message>> words_;
  std::uint32_t messages_ = 0;
  std::uint64_t sends_ = 0;
};

// Null outside `impel record`. Never destroyed, since programs send until their last instruction.
SendLog*& process_log() {
  static SendLog* log = []() -> SendLog* {
    const char* folder = std::getenv(spool::kFolderVariable);
    const char* limit = std::getenv(spool::kLimitVariable);
    if (folder == nullptr || limit == nullptr) return nullptr;
    // A child abandons its parent's log, whose lock a thread that it lacks may hold.
    pthread_atfork(nullptr, nullptr, [] { process_log() = process_log()->fresh_copy(); });
    return new SendLog{folder, std::strtoull(limit, nullptr, 10)};
  }();
  return log;
}

// Read the environment before the program can change it.
[[maybe_unused]] const SendLog* const started = process_log();

}  // namespace

void log_send(Class cls, Selector selector, Class implementer) {
  // Set while this thread is inside the log, where a signal handler's send would deadlock.
  thread_local bool logging = false;
  if (process_log() == nullptr || std::exchange(logging, true)) return;
  const int programs_errno = errno;
  process_log()->log(cls, selector, implementer);
  errno = programs_errno;
  logging = false;
}

void forget_classes() {
  if (process_log() != nullptr) process_log()->forget_classes();
}

}  // namespace impel

// One lock puts every thread's sends in one order. It is never held across a call to the runtime, which has
// locks of its own and sends messages under them.
#include "workloads/record/preload/send_log.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <boost/container_hash/hash.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "workloads/record/preload/ledger.h"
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
  unsigned char (*responds)(Class, Selector) =
      runtime_function<unsigned char(Class, Selector)>("class_respondsToSelector");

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

const Introspection& introspection() {
  static const Introspection runtime;
  return runtime;
}

using Definition = std::vector<std::uint32_t>;

// A kDefinition record, or nothing if the send is forwarded.
Definition define_message(Class cls, Selector selector, Class implementer) {
  const Introspection& runtime = introspection();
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
  Definition record{spool::kDefinition, words};
  record.resize(2 + words);
  std::memcpy(&record[2], strings.data(), strings.size());
  return record;
}

class SendLog {
 public:
  // Leak checkers do not search the page that points to the log, so this keeps it and its ancestors' in
  // sight.
  SendLog* keep_reachable() {
    static std::atomic<SendLog*> newest;
    parents_log_ = newest.exchange(this);
    return this;
  }

  void log(Class cls, Selector selector, Class implementer) {
    std::unique_lock lock{mutex_};
    if (sends_ >= ledger()->limit.load(std::memory_order_relaxed)) return;
    const auto known = words_.find({cls, selector});
    std::uint32_t word = known != words_.end() ? known->second : kForwarded;
    if (word == kForwarded) {
      const bool was_forwarded = known != words_.end();
      lock.unlock();
      // A class may gain a method at any time. Asking it is much quicker than searching its lists.
      const bool search = !was_forwarded || introspection().responds(cls, selector) != 0;
      const auto definition = search ? define_message(cls, selector, implementer) : Definition{};
      lock.lock();
      if (!definition.empty() && !append(definition)) return;
      word = words_[{cls, selector}] = definition.empty() ? kForwarded : ++messages_;
    }
    if (word == kForwarded) {
      ++ledger()->forwarded;
    } else if (append({&word, 1})) {
      ++sends_;
    }
  }

  void forget_classes() {
    const std::scoped_lock lock{mutex_};
    words_.clear();
  }

 private:
  using Message = std::pair<Class, Selector>;
  static constexpr std::uint32_t kForwarded = 0;  // in place of a message's number

  // A failure costs the send that is being logged.
  bool append(std::span<const std::uint32_t> record) {
    const bool written = spool_.append(record);
    if (!written) ++ledger()->unwritten;
    return written;
  }

  SendLog* parents_log_ = nullptr;
  std::mutex mutex_;
  SpoolWriter spool_;
  std::unordered_map<Message, std::uint32_t, boost::hash<Message>> words_;
  std::uint32_t messages_ = 0;
  std::uint64_t sends_ = 0;
};

// A child must abandon its parent's log, whose file is shared and whose lock a thread that it lacks may hold.
// The kernel clears this page in every child, even one made by _Fork or clone, which run no fork handlers.
std::atomic<SendLog*>& log_pointer() {
  static auto* const pointer = [] {
    static std::atomic<SendLog*> spare;
    pthread_atfork(nullptr, nullptr, [] { log_pointer() = nullptr; });  // where the advice is not supported
    void* page = mmap(nullptr, sizeof spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return &spare;
    madvise(page, sizeof spare, MADV_WIPEONFORK);
    return new (page) std::atomic<SendLog*>{};
  }();
  return *pointer;
}

// Before the program has threads, one of which might fork while another is making the page.
[[maybe_unused]] const auto& prepared = log_pointer();

// Never destroyed, since programs send until their last instruction.
SendLog& process_log() {
  SendLog* log = log_pointer();
  if (log != nullptr) return *log;
  auto fresh = std::make_unique<SendLog>();
  return log_pointer().compare_exchange_strong(log, fresh.get()) ? *fresh.release()->keep_reachable() : *log;
}

}  // namespace

void log_send(Class cls, Selector selector, Class implementer) {
  // Set while this thread is inside the log, where a signal handler's send would deadlock.
  thread_local bool logging = false;
  if (ledger() == nullptr) return;
  if (std::exchange(logging, true)) {
    ++ledger()->in_handlers;
    return;
  }
  const int programs_errno = errno;
  process_log().log(cls, selector, implementer);
  errno = programs_errno;
  logging = false;
}

void forget_classes() {
  if (ledger() != nullptr) process_log().forget_classes();
}

}  // namespace impel

#include "classes/initialize.h"

#include "base/monitor.h"
#include "classes/hierarchy.h"
#include "classes/search.h"
#include "classes/setup.h"
#include "selectors/selectors.h"

namespace impel {
namespace {

// Marks the end of +initialize, whether it returns or throws.
class [[nodiscard]] Initializing {
 public:
  explicit Initializing(Class cls) : cls_(cls) { cls->set(kInitializeBegun); }
  ~Initializing() {
    cls_->set(kInitializeEnded);
    finish(cls_);
  }
  Initializing(const Initializing&) = delete;
  Initializing& operator=(const Initializing&) = delete;

  // A subclass that was initialised from inside its superclass's +initialize stays unmarked, so that other
  // threads still wait for the superclass. Its next message marks it.
  static void finish(Class cls) {
    if (cls->parent() != nullptr && !cls->parent()->has(kInitialized)) return;
    if (!cls->has(kHidden)) cls->isa->set(kInitialized);
    cls->set(kInitialized);
  }

 private:
  Class cls_;
};

}  // namespace

void initialize_slowly(Class cls) {
  set_up(cls);
  cls = instance_side(cls);
  if (cls->parent() != nullptr) initialize(cls->parent());
  if (cls->has(kHidden)) return Initializing::finish(cls);

  const MonitorGuard monitor{cls, MonitorUse::kInitialize};
  if (cls->has(kInitializeEnded)) return Initializing::finish(cls);
  if (cls->has(kInitializeBegun)) return;  // by this thread
  const Initializing initializing{cls};
  if (Method method = find_method(cls->isa, known(Known::kInitialize))) {
    reinterpret_cast<void (*)(Class, SEL)>(implementation_of(method))(cls, known(Known::kInitialize));
  }
}

}  // namespace impel

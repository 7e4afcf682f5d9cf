#include "gcc/library.h"

namespace impel::gcc {

constinit GccServices services{};

namespace {

void start(const GccServices& given) {
  services = given;
  define_root_classes();
}

}  // namespace
}  // namespace impel::gcc

constinit const impel::GccLibrary impel_gcc_library{impel::gcc::start, impel::gcc::last_forwarder};

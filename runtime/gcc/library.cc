#include "gcc/library.h"

#include "base/fatal.h"

namespace impel::gcc {

constinit GccServices services{};

namespace {

void start(const GccServices& given) {
  services = given;
  define_root_classes();
}

// This runs after libimpel.so's constructor, unless that ran long ago and did not see this library.
__attribute__((constructor)) void check_started() {
  if (services.find_method == nullptr)
    fatal(
        "a library for GCC's runtime was loaded into a program for libobjc2: a process can have only one "
        "ABI");
}

}  // namespace
}  // namespace impel::gcc

constinit const impel::GccLibrary impel_gcc_library{impel::gcc::start, impel::gcc::last_forwarder};

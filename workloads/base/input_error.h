#pragma once

#include <stdexcept>

namespace impel {

// Something the user gave cannot be used. The message names the place and the cure; the command line answers
// with exit code 2 and the server with status 400.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace impel

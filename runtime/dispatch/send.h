// Sending a message from the runtime's own C++.
#pragma once

#include <objc/message.h>

#include "selectors/selectors.h"

namespace impel {

template <typename Result = void, typename... Arguments>
Result send(id receiver, Known name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(id, SEL, Arguments...)>(objc_msgSend)(receiver, known(name),
                                                                           arguments...);
}

}  // namespace impel

#pragma once

namespace impel {

// Sets each option from its environment variable, or to its default. Ends the program on a bad value.
void read_options_from_environment();

}  // namespace impel

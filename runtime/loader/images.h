// The public calls about loaded programs and libraries are in images.cc.
#pragma once

#include "selectors/images.h"

namespace impel {

// Calls the functions given to objc_addLoadImageFunc(), and remembers the image for later ones.
void announce_image(const LoadedImage& image);

}  // namespace impel

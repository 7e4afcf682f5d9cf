#pragma once

#include "encoding/type.h"

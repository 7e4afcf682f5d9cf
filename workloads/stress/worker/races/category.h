// What category.m and its loader agree on.
#pragma once

#define IMPEL_CATEGORY_CLASS_MARK "Root_XXXXXX"
#define IMPEL_CATEGORY_VERSION_MARK 0x5ca1ab1e0ddba115ULL
#define IMPEL_CATEGORY_BODY_SPACING 509

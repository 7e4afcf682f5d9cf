// libobjc2's switch for replacing a class by loading another of the same name.
#ifndef IMPEL_OBJC_DEVELOPER_H
#define IMPEL_OBJC_DEVELOPER_H

#include <impel/export.h>

enum objc_developer_mode_np { objc_developer_mode_user, objc_developer_mode_developer };

// Impel never replaces a class, and says so on standard error when asked for developer mode.
IMPEL_API void objc_setDeveloperMode_np(enum objc_developer_mode_np mode);

#endif

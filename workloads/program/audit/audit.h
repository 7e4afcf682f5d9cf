// libimpel-audit.so, through which the dynamic linker tells what a program and its children load.
#pragma once

namespace impel::audit {

inline constexpr char kLibrary[] = "libexec/impel/libimpel-audit.so";
// Names a file, to which each library's path is added with a NUL after it.
inline constexpr char kLogVariable[] = "IMPEL_LIBRARY_LOG";

}  // namespace impel::audit

#ifndef IMPEL_EXPORT_H
#define IMPEL_EXPORT_H

// Declares a function or variable of the library's C API.
#ifdef __cplusplus
#define IMPEL_API extern "C" __attribute__((visibility("default")))
#else
#define IMPEL_API extern __attribute__((visibility("default")))
#endif

#endif

/* The functions that libneuralnetworks.so exports in addition to NNAPI's.
 *
 * The caller and the library each contain a copy of nnemu's code, and the two must match. So each function
 * takes `build`, which is the caller's nnemu::session_build(). If that differs from the library's, the
 * function prints both, changes nothing and fails. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lets a test fixture put its own devices behind the NNAPI functions and nnemu's plug-ins. New objects belong
 * to `session`, which points to an nnemu::Session, and null goes back to the process's own phone. Existing
 * objects stay with the session that they were created in. Returns false on failure. */
__attribute__((visibility("default"))) bool nnemu_use_session(const char* build, void* session);

/* This is for nnemu's own plug-ins, and is not a public API. Returns the nnemu::ProgramHost that the NNAPI
 * functions use at the moment, or null on failure. */
__attribute__((visibility("default"))) void* nnemu_current_host(const char* build);

#ifdef __cplusplus
}
#endif

/* The one function that libneuralnetworks.so exports beside NNAPI's. A test fixture uses it to put its own
 * devices behind the NNAPI functions. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, new NNAPI objects belong to `session`, an nnemu::Session. Null goes back to the process's own.
 * Objects stay with the session that they were made in.
 *
 * The caller and the library each hold a copy of nnemu's code, and these must match. `build` is the caller's
 * nnemu::session_build(). If it is not the library's, this prints both, changes nothing and returns false. */
__attribute__((visibility("default"))) bool nnemu_use_session(const char* build, void* session);

#ifdef __cplusplus
}
#endif

/* The functions that libneuralnetworks.so exports in addition to NNAPI's.
 *
 * A C++ caller and the library each contain a copy of nnemu's code, and the two must match. So each function
 * that passes an object takes `build`, which is the caller's nnemu::session_build(). If that differs from the
 * library's, the function prints both, changes nothing and fails. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lets a test fixture put its own devices behind the NNAPI functions and nnemu's plug-ins. New objects belong
 * to `session`, which points to an nnemu::Session, and null goes back to the process's own phone. Existing
 * objects stay with the session that they were created in. Returns false on failure. */
__attribute__((visibility("default"))) bool nnemu_use_session(const char* build, void* session);

/* These two do the same for a test in any language. Call them from one thread, while no other is using the
 * phone. Each returns false on failure. `*text` is then the reason, and is valid until the next of these
 * calls.
 *
 * nnemu_start_phone() puts a new phone behind the NNAPI functions and the plug-ins. `scenario_file` is the
 * path of its scenario, or null for the default phone. `settings` is a list that ends with null, and each
 * entry is what the option --set takes.
 *
 * nnemu_stop_phone() goes back to the process's own phone, and sets `*text` to the JSON report of the one
 * that was started. Objects that the program still holds can then be freed, but not used. */
__attribute__((visibility("default"))) bool nnemu_start_phone(const char* scenario_file,
                                                              const char* const* settings, const char** text);
__attribute__((visibility("default"))) bool nnemu_stop_phone(const char** text);

/* This is for nnemu's own plug-ins, and is not a public API. Returns the nnemu::ProgramHost that the NNAPI
 * functions use at the moment, or null on failure. */
__attribute__((visibility("default"))) void* nnemu_current_host(const char* build);

#ifdef __cplusplus
}
#endif

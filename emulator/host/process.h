#pragma once

#include "runtime/core/status.h"

namespace nnemu {
class ProgramHost;
}

// Holds the one emulated phone of a process that loads nnemu's shared libraries, with its report and journal.
// It is the only global state. Only libneuralnetworks.so calls these functions. A plug-in has its own copy of
// this code, so it must ask that library, with nnemu_current_host(), to get the same phone.
namespace nnemu::process {

// Returns the host that a test installed, or else the process's own, which is created from the environment
// variables on first use. If that fails, the reason is printed once, and every later call fails too.
Result<ProgramHost*> current_host();

// Makes current_host() return a test's host. Null goes back to the process's own.
void install_host(ProgramHost* host);

// Call this once, when the library is loaded. It lets the child of a fork continue with a copy of the phone.
void register_fork_handlers();

// Call this when the process exits. It ends the run of the process's own host, and writes the report.
void finish() noexcept;

}  // namespace nnemu::process

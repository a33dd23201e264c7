#pragma once

#include "emulator/host/session.h"

// The library's only global state.
namespace nnemu::c_api {

// The session that a fixture installed, or else the process's own, which is made from the environment at
// first need. If that fails, the reason is printed once and this fails ever after.
Result<Session*> current_session();

}  // namespace nnemu::c_api

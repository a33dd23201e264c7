#pragma once

namespace nnemu {

// Names this build of nnemu. A Session or a journal may pass only between binaries that agree on it.
const char* session_build();

}  // namespace nnemu

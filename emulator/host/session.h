#pragma once

#include <memory>

#include "emulator/scenario/load.h"

namespace nnemu {

class ProgramHost;

// One emulated phone, which a test can put behind the NNAPI functions and nnemu's plug-ins:
//
//   nnemu::Session session(nnemu::load_scenario({"devices: [{name: npu}]", "test"}));
//   nnemu_use_session(nnemu::session_build(), &session);
//   ...
//   nnemu_use_session(nnemu::session_build(), nullptr);
//
// Objects that the program still holds when the session is destroyed can be freed, but not used.
class Session {
 public:
  explicit Session(Scenario scenario);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // These two are for nnemu's own code. ProgramHost is not part of the public API.
  explicit Session(std::unique_ptr<ProgramHost> host);
  ProgramHost& host() { return *host_; }

 private:
  std::unique_ptr<ProgramHost> host_;
};

// Identifies this build of nnemu. A Session or a journal can pass only between binaries of the same build.
const char* session_build();

}  // namespace nnemu

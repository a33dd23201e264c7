// Runs the example of docs/clients.md, and then checks that a session's devices are the ones that NNAPI
// lists.

#include <android/NeuralNetworks.h>
#include <emulator/host/session.h>
#include <nnemu_hook.h>

#include <cstdint>

int main() {
#include "clients_1.inc"

  nnemu::Session three(nnemu::load_scenario({"devices: [{name: a}, {name: b}, {name: c}]", "test"}));
  if (!nnemu_use_session(nnemu::session_build(), &three)) return 1;
  std::uint32_t count = 0;
  ANeuralNetworks_getDeviceCount(&count);
  nnemu_use_session(nnemu::session_build(), nullptr);
  return count == 4 ? 0 : 1;
}

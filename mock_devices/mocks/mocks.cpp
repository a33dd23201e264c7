#include "mock_devices/mocks/mocks.h"

#include <ostream>

#include "emulator/host/live_object_counter.h"

// Constructors and destructors account for most of the time that a mock class takes to compile, so they are
// compiled only here.
namespace nnemu::mock {

MockPreparedModel::MockPreparedModel() = default;
MockPreparedModel::~MockPreparedModel() = default;
MockBurst::MockBurst() = default;
MockBurst::~MockBurst() = default;
MockBuffer::MockBuffer() = default;
MockBuffer::~MockBuffer() = default;
MockDevice::MockDevice() = default;
MockDevice::~MockDevice() = default;

}  // namespace nnemu::mock

namespace nnemu {

void PrintTo(const Model& model, std::ostream* out) {
  *out << "a model of " << model.operations.size() << " operation(s)";
}

void PrintTo(const PrepareRequest& request, std::ostream* out) {
  PrintTo(*request.model, out);
  *out << ", preference " << name_of(request.preference) << ", priority " << name_of(request.priority);
}

void PrintTo(const AllocateRequest& request, std::ostream* out) {
  *out << to_string(request.type) << " for " << request.roles.size() << " role(s)";
}

void PrintTo(const ExecuteRequest& request, std::ostream* out) {
  *out << "execution " << request.origin.execution << " of " << client_name(request.origin.client);
  if (request.deadline) *out << ", due at " << to_string(request.deadline->time_since_epoch());
}

void PrintTo(const FencedRequest& request, std::ostream* out) {
  PrintTo(static_cast<const ExecuteRequest&>(request), out);
  *out << ", after " << request.wait_for.size() << " fence(s)";
}

void PrintTo(DriverStatus status, std::ostream* out) { *out << name_of(status); }

}  // namespace nnemu

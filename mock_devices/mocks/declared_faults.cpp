#include "mock_devices/mocks/declared_faults.h"

#include <mutex>
#include <utility>

namespace nnemu::mock {
namespace {

// GoogleMock does not tell an action which mock it was given to, and a process has one phone at a time.
std::mutex declaring;
std::vector<std::shared_ptr<DeclaredFault>> declared_faults;

}  // namespace

std::shared_ptr<DeclaredFault> declare_fault(std::string name, std::source_location where) {
  auto fault = std::make_shared<DeclaredFault>();
  fault->name = std::move(name);
  fault->where = where;
  const std::lock_guard lock(declaring);
  return declared_faults.emplace_back(std::move(fault));
}

std::vector<std::shared_ptr<DeclaredFault>> take_declared_faults() {
  const std::lock_guard lock(declaring);
  return std::exchange(declared_faults, {});
}

}  // namespace nnemu::mock

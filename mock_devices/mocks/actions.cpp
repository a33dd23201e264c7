#include "mock_devices/mocks/actions.h"

#include <mutex>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu::mock {
namespace {

// The list is global because GoogleMock does not tell an action which mock it was given to. That is enough,
// since a process has one phone at a time.
std::mutex declared_faults_mutex;
std::vector<std::shared_ptr<DeclaredFault>> declared_faults;

}  // namespace

std::shared_ptr<DeclaredFault> declare_fault(std::string name, Where where) {
  auto fault = std::make_shared<DeclaredFault>();
  fault->name = std::move(name);
  fault->where = where;
  const std::lock_guard lock(declared_faults_mutex);
  return declared_faults.emplace_back(std::move(fault));
}

std::vector<std::shared_ptr<DeclaredFault>> take_declared_faults() {
  const std::lock_guard lock(declared_faults_mutex);
  return std::exchange(declared_faults, {});
}

Fault inject(Effect effect, Where where) {
  std::string name = to_string(effect);
  return {std::move(name), where,
          [effect = std::move(effect)](ResponseBase& response) { response.effects.push_back(effect); }};
}

Fault fail_at_launch(DriverStatus status, Where where) {
  return {fmt::format("{} at launch", name_of(status)), where, [status](ResponseBase& response) {
            response.launch_error = status;
            // This is the only launch status that promises a later answer, which holds the output shapes.
            if (status == DriverStatus::kOutputInsufficientSize) response.effects.emplace_back(Fail{status});
          }};
}

Fault fail_on_return(DriverStatus status, Where where) { return inject(Fail{status}, where); }
Fault transport_failure(Where where) { return fail_at_launch(DriverStatus::kTransportFailure, where); }
Fault dead_object(Where where) { return fail_at_launch(DriverStatus::kDeadObject, where); }
Fault null_result(Where where) { return inject(Malformed::kNullResult, where); }
Fault malformed(Malformed kind, Where where) { return inject(kind, where); }
Fault corrupt(Corrupt kind, Where where) { return inject(kind, where); }
Fault crash(std::optional<Duration> restart, Where where) { return inject(Crash{restart}, where); }
Fault delay(Duration duration, Where where) { return inject(Delay{Distribution(duration)}, where); }
Fault hang(Where where) { return inject(Hang(), where); }

Fault hold(const Latch& latch, Where where) {
  return {"hold", where, [latch](ResponseBase& response) { response.latch = latch; }};
}

}  // namespace nnemu::mock

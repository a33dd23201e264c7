#include <vector>

#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

Status return_event(ProgramHost& host, Result<ProgramEvent> made, ANeuralNetworksEvent** event) {
  NNEMU_TRY(made);
  *event = new ANeuralNetworksEvent(host, *std::move(made));
  return {};
}

}  // namespace

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution* execution, ANeuralNetworksEvent** event) {
  clear_result(event);
  return call_locked(execution, [&] {
    NNEMU_TRY(require_non_null(event));
    return return_event(execution->host, execution->host.start_compute(execution->object), event);
  });
}

int ANeuralNetworksExecution_startComputeWithDependencies(ANeuralNetworksExecution* execution,
                                                          const ANeuralNetworksEvent* const* dependencies,
                                                          uint32_t dependency_count, uint64_t duration,
                                                          ANeuralNetworksEvent** event) {
  // A program may pass the same variable as a dependency and as `event`, so `*event` is written only after
  // the dependencies have been read.
  ANeuralNetworksEvent* made = nullptr;
  const int code = call_locked(execution, [&] {
    NNEMU_TRY(require_non_null(event));
    NNEMU_TRY(require_non_null_unless_empty(dependencies, dependency_count));
    std::vector<const ProgramEvent*> events;
    for (const ANeuralNetworksEvent* dependency : std::span(dependencies, dependency_count)) {
      NNEMU_TRY(require_non_null(dependency));
      NNEMU_TRY(require_same_session(*execution, *dependency));
      events.push_back(&dependency->event);
    }
    ProgramHost& host = execution->host;
    return return_event(host, host.start_compute_after(execution->object, events, to_duration(duration)),
                        &made);
  });
  if (event != nullptr) *event = made;
  return code;
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int fd, ANeuralNetworksEvent** event) {
  return guarded_call([&] {
    clear_result(event);
    NNEMU_TRY(require_non_null(event));
    return with_current_host(
        [&](ProgramHost& host) { return return_event(host, host.import_fence(fd), event); });
  });
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent* event, int* fd) {
  if (fd != nullptr) *fd = -1;
  return call_locked(event, [&]() -> Status {
    NNEMU_TRY(require_non_null(fd));
    NNEMU_TRY_VALUE(descriptor, event->host.export_fence(event->event));
    *fd = descriptor.release();
    return {};
  });
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent* event) {
  return call_locked(event, [&] { return event->host.wait(event->event); });
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent* event) {
  // Freeing the event of an execution first waits for that execution, and ignores its result.
  if (event != nullptr && event->event.execution) {
    call_locked(event, [&] {
      static_cast<void>(event->host.wait(event->event));
      return Status();
    });
  }
  free_locked(event);
}

#include <vector>

#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

Status hand_out(Session& session, Result<ProgramEvent> made, ANeuralNetworksEvent** event) {
  NNEMU_TRY(made);
  *event = new ANeuralNetworksEvent(session, *std::move(made));
  return {};
}

}  // namespace

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution* execution, ANeuralNetworksEvent** event) {
  clear(event);
  return answer_inside(execution, [&] {
    NNEMU_TRY(require(event));
    return hand_out(execution->session, execution->session.start_compute(execution->object), event);
  });
}

int ANeuralNetworksExecution_startComputeWithDependencies(ANeuralNetworksExecution* execution,
                                                          const ANeuralNetworksEvent* const* dependencies,
                                                          uint32_t dependency_count, uint64_t duration,
                                                          ANeuralNetworksEvent** event) {
  // A program may chain through one variable, which is then both a dependency and the result.
  ANeuralNetworksEvent* made = nullptr;
  const int code = answer_inside(execution, [&] {
    NNEMU_TRY(require(event));
    NNEMU_TRY(require_unless_empty(dependencies, dependency_count));
    std::vector<const ProgramEvent*> events;
    for (const ANeuralNetworksEvent* dependency : std::span(dependencies, dependency_count)) {
      NNEMU_TRY(require(dependency));
      NNEMU_TRY(require_same_session(*execution, *dependency));
      events.push_back(&dependency->event);
    }
    Session& session = execution->session;
    return hand_out(session, session.start_compute_after(execution->object, events, to_duration(duration)),
                    &made);
  });
  if (event != nullptr) *event = made;
  return code;
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int fd, ANeuralNetworksEvent** event) {
  return answer([&] {
    clear(event);
    NNEMU_TRY(require(event));
    return inside_current_session(
        [&](Session& session) { return hand_out(session, session.import_fence(fd), event); });
  });
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent* event, int* fd) {
  if (fd != nullptr) *fd = -1;
  return answer_inside(event, [&]() -> Status {
    NNEMU_TRY(require(fd));
    NNEMU_TRY_VALUE(descriptor, event->session.export_fence(event->event));
    *fd = descriptor.release();
    return {};
  });
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent* event) {
  return answer_inside(event, [&] { return event->session.wait(event->event); });
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent* event) {
  if (event != nullptr && event->event.execution) {
    answer_inside(event, [&] {
      static_cast<void>(event->session.wait(event->event));
      return Status();
    });
  }
  free_inside(event);
}

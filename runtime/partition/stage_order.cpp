#include "runtime/partition/stage_order.h"

#include <algorithm>

namespace nnemu {

std::vector<StageOutline> order_stages(const Model& model, const Readers& readers,
                                       const Placement& placement) {
  // Only the places that are used get a queue, in ascending order. Place::kInterpreter is the largest value.
  std::vector<Place> places;
  for (const Place place : placement) {
    const auto next = std::ranges::lower_bound(places, place);
    if (next == places.end() || *next != place) places.insert(next, place);
  }
  std::vector<std::vector<OperationIndex>> queues(places.size());
  const auto enqueue = [&](OperationIndex index) {
    queues[std::ranges::lower_bound(places, placement[index]) - places.begin()].push_back(index);
  };

  // For each operation, this counts the inputs whose writers have not been put in a stage yet.
  IndexedVector<OperationIndex, std::uint32_t> waits(model.operations.size());
  for (const OperationIndex index : model.operations.indices()) {
    waits[index] = count_computed_inputs(model, model.operations[index]);
    if (waits[index] == 0) enqueue(index);
  }

  std::vector<StageOutline> stages;
  const auto has_work = [](const std::vector<OperationIndex>& queue) { return !queue.empty(); };
  for (auto queue = queues.rbegin();
       (queue = std::find_if(queues.rbegin(), queues.rend(), has_work)) != queues.rend();) {
    // NOLINTNEXTLINE(modernize-loop-convert): the queue grows.
    for (std::size_t next = 0; next < queue->size(); ++next) {
      for (const OperandIndex output : model.operations[(*queue)[next]].outputs) {
        for (const OperationIndex reader : readers.of(output)) {
          if (--waits[reader] == 0) enqueue(reader);
        }
      }
    }
    const Place place = placement[queue->front()];
    if (place == Place::kInterpreter) {
      for (const OperationIndex index : *queue) stages.push_back({place, {index}});
    } else {
      stages.push_back({place, *queue});
    }
    queue->clear();
  }
  return stages;
}

}  // namespace nnemu
